"""What each format's reader gives, and how several such streams make one table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from prag_ray.data.read.columns import named
from prag_ray.data.storage.tables import text_of

MAX_ROW = 4_000_000  # bytes of a CSV row or of a JSON record

#: Told of each line that is no row: its number, the reason and its content.
Reject = Callable[[int, str, str], None]


class Unreadable(Exception):
    """The cause and the mend, without the file's name."""


class Stream(NamedTuple):
    schema: pa.Schema
    batches: Callable[[], Iterator[pa.RecordBatch]]

    def changed(self, change: Callable[[pa.RecordBatch], pa.RecordBatch]) -> "Stream":
        empty = pa.RecordBatch.from_pylist([], self.schema)
        return Stream(change(empty).schema, lambda: map(change, self.batches()))


@dataclass(frozen=True)
class Reading:
    """What the reader of one file needs. `columns` are those of `--column`."""

    scratch: Path
    columns: Mapping[str, str]
    reject: Reject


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
