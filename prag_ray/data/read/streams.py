"""What each format's reader gives, and how several such pieces make one table."""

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


class Piece(NamedTuple):
    schema: pa.Schema
    batches: Callable[[], Iterator[pa.RecordBatch]]

    def changed(self, change: Callable[[pa.RecordBatch], pa.RecordBatch]) -> "Piece":
        empty = pa.RecordBatch.from_pylist([], self.schema)
        return Piece(change(empty).schema, lambda: map(change, self.batches()))


@dataclass(frozen=True)
class Reading:
    """What the reader of one file needs. `columns` are those of `--column`."""

    scratch: Path
    columns: Mapping[str, str]
    reject: Reject


def joined(pieces: Sequence[Piece]) -> Piece:
    """Columns are matched by name. A missing one is null, and one of several types is text."""
    if len(pieces) == 1:
        return pieces[0]
    types: dict[str, pa.DataType] = {}
    renamed = []
    for piece in pieces:
        others = [name for name in types if name not in piece.schema.names]
        names = [n if n in types else named(others, [n]) or n for n in piece.schema.names]
        for name, kind in zip(names, piece.schema.types, strict=True):
            types[name] = kind if types.get(name, kind) == kind else pa.large_string()
        renamed.append(names)

    def column(batch: pa.RecordBatch, names: list[str], name: str) -> pa.Array:
        if name not in names:
            return pa.nulls(len(batch), types[name])
        values = batch.column(names.index(name))
        return values if values.type == types[name] else text_of(values)

    def batches() -> Iterator[pa.RecordBatch]:
        for piece, names in zip(pieces, renamed, strict=True):
            for batch in piece.batches():
                yield pa.record_batch({name: column(batch, names, name) for name in types})

    return Piece(pa.schema(types), batches)
