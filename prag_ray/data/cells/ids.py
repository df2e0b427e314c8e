"""The columns of ids that reviews and events share: the item's, and a person's."""

import shlex
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.cells.identities import Identities, mapped, parent_of, replaced
from prag_ray.data.cells.rows import Batch, Rows
from prag_ray.data.config import DataConfig
from prag_ray.data.storage.tables import blanks, large


@dataclass(frozen=True)
class Known:
    """What the workspace holds already, so that another file is read as its own were."""

    users: Container[str] = ()
    items: Container[str] = ()
    reviews: Container[str] = ()
    nobody: Sequence[str] = ()
    parents: Mapping[str, str] = field(default_factory=dict)


class Items:
    """With `data.group_variants`, an item is its parent in the file, or else in the catalogue."""

    def __init__(self, rows: Rows, config: DataConfig, known: Known) -> None:
        self._rows, self._parents = rows, known.parents if config.group_variants else {}
        own, parent = rows.first_filled("item"), rows.first_filled("parent")
        names = [own, parent if config.group_variants else None]
        self.ids = [Identities(name, "thing", known=known.items) for name in names if name]
        self.columns = [ids.column for ids in self.ids]
        #: The other columns that might name the item.
        self.others = [n for n in rows.candidates["item"] if n != own and len(rows.sample(n))]

    def settle(self) -> list[str]:
        """Returns warnings."""
        sound = (n for n in self.others if not _is_rounded(self._rows.sample(n)))
        mend = next((flag("item", name) for name in sound), "")
        for ids in self.ids:
            ids.settle(str(self._rows.source), mend)
        return [warning for ids in self.ids for warning in ids.warnings]

    def read(self, batch: Batch) -> pa.Array:
        own, *parent = (ids.read(batch.cells[ids.column]) for ids in self.ids)
        return first_given(
            [*(mapped(ids, parent_of) for ids in parent), replaced(own, self._parents)]
        )


class People:
    """A row's person is in the first of the columns that names somebody."""

    def __init__(self, rows: Rows, names: list[str], config: DataConfig, known: Known) -> None:
        nobody = [*config.nobody, *known.nobody, *rows.layout.get("guest", "").split()]
        self._rows = rows
        self.ids = [Identities(name, "person", nobody, known.users) for name in names]

    @property
    def columns(self) -> list[str]:
        return [ids.column for ids in self.ids]

    @property
    def placeholders(self) -> dict[str, int]:
        return {id_: n for ids in reversed(self.ids) for id_, n in ids.placeholders.items()}

    def settle(self, role: str = "user") -> list[str]:
        """Keeps only the columns that are needed. Returns warnings."""
        for needed, ids in enumerate(self.ids, 1):
            mend = flag(role, "".join(self.columns[needed : needed + 1]))
            ids.settle(str(self._rows.source), mend, self._rows.sizes)
            if not ids.has_gaps:
                del self.ids[needed:]
        return [warning for ids in self.ids for warning in ids.warnings]

    def read(self, batch: Batch) -> pa.Array:
        nobody = pa.repeat(large(""), len(batch.numbers))
        return first_given([*(ids.read(batch.cells[ids.column]) for ids in self.ids), nobody])


def first_given(columns: Sequence[pa.Array]) -> pa.Array:
    """For each row, the first of its cells that is not blank."""
    found, *others = columns
    for other in others:
        if (blank := blanks(found)).any():
            found = pc.if_else(blank, other, found)
    return found


def flag(role: str, column: str) -> str:
    return f"--column {shlex.quote(f'{role}={column}')}"


def _is_rounded(cells: pa.Array) -> bool:
    return pc.any(pc.match_substring_regex(cells, r"^[\d.,]+[eE]\+\d+$")).as_py()
