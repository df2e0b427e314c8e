"""Reads a list of ids: of customers to list for, or of the products that may be listed."""

from prag_ray.data.cells.identities import canonical
from prag_ray.data.cells.rows import Rows
from prag_ray.data.read.source import Source


def read_ids(source: Source, role: str) -> list[str]:
    """Each once, in the file's order."""
    with Rows.of(source, "events" if role == "user" else "items", source.refuse, "auto") as rows:
        if "visitor" in rows.candidates:
            rows.candidates.setdefault("user", rows.candidates["visitor"])
        rows.require([role])
        name = rows.candidates[role][0]
        cells = (cell for batch in rows.batches([name]) for cell in batch.kept(name).to_pylist())
        return list(dict.fromkeys(filter(None, map(canonical, cells))))
