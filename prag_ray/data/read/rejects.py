"""Keeps the rows that cannot be used."""

from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from prag_ray.data.read.streams import Reject
from prag_ray.data.storage.crew import Crew
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.data.storage.spools import Spool
from prag_ray.data.storage.tables import counted

REJECTED = pa.schema({"row": pa.int64(), "reason": pa.string(), "content": pa.string()})


class Rejects:
    """A `Reject` that holds the bad rows of one piece."""

    def __init__(self) -> None:
        self._rows: list[tuple[int, str, str]] = []

    def __call__(self, row: int, reason: str, content: str) -> None:
        self._rows.append((row, reason, content))

    @property
    def counts(self) -> Counter[str]:
        return Counter(reason for _, reason, _ in self._rows)

    def spooled(self, crew: Crew) -> list[Spool]:
        columns = list(zip(*self._rows, strict=True))
        return [crew.spool(pa.table(columns, REJECTED))] if columns else []


def replay(spool: Spool, reject: Reject) -> None:
    for batch in spool.batches():
        for row in batch.to_pylist():
            reject(*row.values())


def reasons(spools: Sequence[Spool]) -> Counter[str]:
    return sum((counted(spool.read()["reason"]) for spool in spools), Counter())


def write_rejects(
    files: Sequence[Sequence[Spool]], crew: Crew, out: Location, blank: bool = False
) -> None:
    """Each file's rows in the order of their numbers.

    Where reviews have been erased, the content is left `blank`, as it might be theirs.
    """

    def write(task: tuple[int, Sequence[Spool]]) -> None:
        table = pa.concat_tables(spool.read() for spool in task[1]).sort_by("row")
        if blank:
            table = table.set_column(2, "content", pa.nulls(len(table), pa.string()))
        (out / shard_file(task[0])).write_table(table)

    if not list(crew.map(write, list(enumerate(filter(None, files))))):
        (out / shard_file(0)).write_table(REJECTED.empty_table())
