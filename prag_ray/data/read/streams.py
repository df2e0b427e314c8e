"""What each format's reader gives, and how several such streams make one table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from prag_ray.data.read.columns import Table, named
from prag_ray.data.storage.tables import text_of

MAX_ROW = 4_000_000  # bytes of a CSV row or of a JSON record
TOO_LONG = f"a row is over {MAX_ROW:,} bytes. Remove it, or close the quotation mark that it opens."

#: Told of each line that is no row: its number, the reason and its content.
Reject = Callable[[int, str, str], None]


class Unreadable(Exception):
    """The cause and the mend, without the file's name."""


class Stream(NamedTuple):
    """It can be read several times, and rejects a line only once."""

    schema: pa.Schema
    batches: Callable[[], Iterator[pa.RecordBatch]]

    def changed(self, change: Callable[[pa.RecordBatch], pa.RecordBatch]) -> "Stream":
        empty = pa.RecordBatch.from_pylist([], self.schema)
        return Stream(change(empty).schema, lambda: map(change, self.batches()))

    def reader(self) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self.schema, self.batches())


class Remarks:
    """What a reader has to say of a file, beside its rows."""

    def __init__(self) -> None:
        #: For a cell with a bare quotation mark: the rows that a strict parser merges into it.
        self.merged: dict[str, str] = {}
        self._doubts: dict[str, str] = {}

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
    of a shop's tables the file is, if any.
    """

    scratch: Path
    columns: Mapping[str, str]
    reject: Reject
    asked: tuple[str, ...] = ()
    table: Table | None = None
    remarks: Remarks = field(default_factory=Remarks)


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

    def column(batch: pa.RecordBatch, names: list[str], name: str) -> pa.Array:
        if name not in names:
            return pa.nulls(len(batch), types[name])
        values = batch.column(names.index(name))
        return values if values.type == types[name] else text_of(values)

    def batches() -> Iterator[pa.RecordBatch]:
        for stream, names in zip(streams, renamed, strict=True):
            for batch in stream.batches():
                yield pa.record_batch({name: column(batch, names, name) for name in types})

    return Stream(pa.schema(types), batches)
