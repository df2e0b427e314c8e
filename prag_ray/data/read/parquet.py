"""Parquet files, whose row groups are read side by side."""

from collections.abc import Iterator
from itertools import chain

import pyarrow as pa
import pyarrow.parquet as pq

from prag_ray.data.read.columns import candidates, named, roles
from prag_ray.data.read.nested import Record, Unnester
from prag_ray.data.read.records import from_records
from prag_ray.data.read.streams import Piece, Reading, Stream
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.tables import BATCH_ROWS

_ROW_BYTES = 32  # at least, however well a row is encoded


def group_sizes(file: Location) -> list[int]:
    """Roughly the bytes of each row group."""
    about = pq.read_metadata(file.path, filesystem=file.fs)
    groups = map(about.row_group, range(about.num_row_groups))
    return [max(group.total_byte_size, group.num_rows * _ROW_BYTES) for group in groups]


def read_parquet(file: Location, reading: Reading) -> Stream:
    crew, sizes = reading.crew, group_sizes(file)
    schema = pq.read_schema(file.path, filesystem=file.fs).remove_metadata()
    shared = crew.reach(file)

    def read(groups: list[int]) -> list[Piece]:
        with shared.fs.open_input_file(shared.path) as stream:
            table = pq.ParquetFile(stream, buffer_size=2**23, pre_buffer=False)
            portions = crew.portions(table.iter_batches(BATCH_ROWS, groups, use_threads=False))
            return [Stream.of(p.replace_schema_metadata(), crew).pieces[0] for p in portions]

    pieces = [*chain(*crew.map(read, crew.bundled(range(len(sizes)), sizes.__getitem__)))]
    if _is_nested(schema, reading):
        return from_records(_records, pieces, reading)
    return Stream(schema, pieces)


def _is_nested(schema: pa.Schema, reading: Reading) -> bool:
    """Whether a column that is wanted lies within another."""
    nested = [field.name for field in schema if pa.types.is_nested(field.type)]
    objects = [field.name for field in schema if pa.types.is_struct(field.type)]
    flat = [name for name in schema.names if name not in nested]
    dotted = any(named(nested, [name.partition(".")[0]]) for name in reading.asked if "." in name)
    if reading.table and nested:
        dotted |= "item" not in candidates(flat, reading.columns, reading.table)
        dotted |= bool(roles(objects, {}))
    return dotted


def _records(piece: Piece, reading: Reading) -> Iterator[Record]:
    rows = (row for batch in piece.batches() for row in batch.to_pylist(maps_as_pydicts="lossy"))
    return chain.from_iterable(map(Unnester(reading).rows, rows))
