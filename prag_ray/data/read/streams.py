"""What each format's reader gives, and how several such streams make one table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from prag_ray.data.read.columns import Table, named
from prag_ray.data.storage.crew import Crew
from prag_ray.data.storage.spools import Spool
from prag_ray.data.storage.tables import text_of

MAX_ROW = 4_000_000  # bytes of a CSV row or of a JSON record
TOO_LONG = f"a row is over {MAX_ROW:,} bytes. Remove it, or close the quotation mark that it opens."

#: Told of each line that is no row: its number, the reason and its content.
Reject = Callable[[int, str, str], None]
Change = Callable[[pa.RecordBatch], pa.RecordBatch]


class Unreadable(Exception):
    """The cause and the mend, without the file's name."""


class Piece(NamedTuple):
    """Rows that any worker can read. `size` is in bytes."""

    rows: int
    size: int
    batches: Callable[[], Iterator[pa.RecordBatch]]

    def changed(self, change: Change) -> "Piece":
        return self._replace(batches=lambda: map(change, self.batches()))


class Stream(NamedTuple):
    """It can be read several times. Whoever has read all its pieces calls `finish`."""

    schema: pa.Schema
    pieces: list[Piece]
    finish: Callable[[], None] = lambda: None

    @classmethod
    def of(cls, table: pa.Table, crew: Crew) -> "Stream":
        spool = crew.spool(table)
        return cls(table.schema, [Piece(spool.rows, spool.size, spool.batches)])

    def changed(self, change: Change) -> "Stream":
        empty = pa.RecordBatch.from_pylist([], self.schema)
        return Stream(change(empty).schema, [piece.changed(change) for piece in self.pieces])

    def batches(self) -> Iterator[pa.RecordBatch]:
        for piece in self.pieces:
            yield from piece.batches()
        self.finish()

    def reader(self) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self.schema, self.batches())


class Remarks:
    """What a reader has to say of a file, beside its rows."""

    def __init__(self) -> None:
        #: For a cell with a bare quotation mark: the rows that a strict parser merges into it.
        self.merged: dict[str, str] = {}
        #: The lines that are no rows, as `REJECTED` has them.
        self.broken: list[Spool] = []
        self._doubts: dict[str, str] = {}

    def add(self, later: "Remarks") -> None:
        self.merged |= later.merged
        self.broken += later.broken
        for doubt, where in later._doubts.items():
            self.warn(doubt, where)

    @property
    def warnings(self) -> list[str]:
        return [f"{doubt}, first at {where}" for doubt, where in self._doubts.items()]

    def warn(self, doubt: str, where: str) -> None:
        self._doubts.setdefault(doubt, where)

    def note_merged(self, strict: list[str], cells: list[str]) -> None:
        pairs = zip(cells, strict, strict=False)
        self.merged |= {cell.strip(): whole.strip() for cell, whole in pairs if "\n" in whole}


@dataclass(frozen=True)
class Reading:
    """What the reader of one file needs.

    `columns` are those of `--column`, and `asked` every name that a flag gives. `table` says which
    of a shop's tables the file is, if any. `scratch` is on this machine.
    """

    scratch: Path
    columns: Mapping[str, str]
    crew: Crew
    asked: tuple[str, ...] = ()
    table: Table | None = None
    remarks: Remarks = field(default_factory=Remarks)

    def apart(self) -> "Reading":
        """For work on one piece, whose remarks are added later."""
        return replace(self, remarks=Remarks())


def joined(streams: Sequence[Stream]) -> Stream:
    """Columns are matched by name. A missing one is null, and one of several types is text."""
    if len(streams) == 1:
        return streams[0]
    types: dict[str, pa.DataType] = {}
    renamed = []
    for stream in streams:
        others = [name for name in types if name not in stream.schema.names]
        names = [n if n in types else named(others, [n]) or n for n in stream.schema.names]
        for name, kind in zip(names, stream.schema.types, strict=True):
            types[name] = kind if types.get(name, kind) == kind else pa.large_string()
        renamed.append(names)

    schema, pieces = pa.schema(types), []
    for stream, names in zip(streams, renamed, strict=True):
        fitted = stream if stream.schema == schema else stream.changed(partial(_as, schema, names))
        pieces += fitted.pieces
    return Stream(schema, pieces)


def _as(schema: pa.Schema, names: list[str], batch: pa.RecordBatch) -> pa.RecordBatch:
    def column(wanted: pa.Field) -> pa.Array:
        if wanted.name not in names:
            return pa.nulls(len(batch), wanted.type)
        values = batch.column(names.index(wanted.name))
        return values if values.type == wanted.type else text_of(values)

    return pa.record_batch(list(map(column, schema)), schema)
