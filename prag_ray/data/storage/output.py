"""Writes tables for users: Parquet folders, and CSV files that are safe in a spreadsheet."""

import csv
import io
import json
import re
import uuid
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from prag_ray.data.storage.location import Location, shard_file
from prag_ray.data.storage.spread import Part, Spread
from prag_ray.data.storage.tables import BATCH_ROWS

PART_ROWS = 1_000_000

_FORMULA = ("=", "+", "-", "@")
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", re.I)
_BARE_ID = re.compile(r"[\w-]+")


def is_csv(destination: Location) -> bool:
    return destination.name.lower().endswith(".csv")


def unescaped(cell: str) -> str:
    """A cell of our own CSV file, without the apostrophe that guarded it."""
    return cell[1:] if cell[:1] == "'" and cell[1:].lstrip().startswith(_FORMULA) else cell


def write_batches(batches: Iterator[pa.RecordBatch], destination: Location) -> None:
    """Writes one batch or more, as a CSV file or a Parquet folder."""
    first = next(batches)
    (write_csv if is_csv(destination) else _write_parquet)(
        first.schema, chain([first], batches), destination
    )


def write_parts(rows: Spread, destination: Location) -> None:
    """The same by workers, with a Parquet file for each part. One of them joins a CSV file."""
    crew, stale = rows.crew, set() if is_csv(destination) else set(destination.children())

    def write(task: tuple[int, Part]) -> Location:
        number, table = task[0], task[1]()
        if is_csv(destination):
            file = crew.scratch / uuid.uuid4().hex
            write_csv(table.schema, table.to_batches(BATCH_ROWS), file, header=not number)
        else:
            (file := destination / shard_file(number)).write_table(table)
        return file

    def join() -> None:
        with destination.writer() as stream:
            for file in files:
                stream.write(file.read_bytes())

    files = list(crew.map(write, list(enumerate(rows.parts))))
    if is_csv(destination):
        crew.once(join)
    for file in stale - set(files):
        file.remove()


def _write_parquet(
    schema: pa.Schema, batches: Iterator[pa.RecordBatch], destination: Location
) -> None:
    stale = set(destination.children())
    for number, first in enumerate(batches):
        with (
            (destination / shard_file(number)).writer() as stream,
            pq.ParquetWriter(stream, schema, compression="zstd") as writer,
        ):
            writer.write(first)
            rows = len(first)
            while rows < PART_ROWS and (batch := next(batches, None)) is not None:
                writer.write(batch)
                rows += len(batch)
        stale.discard(destination / shard_file(number))
    for file in stale:
        file.remove()


def write_csv(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], destination: Location, header: bool = True
) -> None:
    # Without the byte-order mark, Excel reads UTF-8 as a Windows code page.
    encoding = "utf-8-sig" if header else "utf-8"
    with destination.writer() as stream, io.TextIOWrapper(stream, encoding, newline="") as text:
        writer = csv.writer(text)
        if header:
            writer.writerow(_cell("", name) for name in schema.names)
        for batch in batches:
            writer.writerows([_cell(*pair) for pair in row.items()] for row in batch.to_pylist())


def _cell(column: str, value: Any) -> Any:
    """Lists become JSON, and text that a spreadsheet would run as a formula gets an apostrophe."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA):
        harmless = _NUMBER.fullmatch(value) or (
            column in ("user", "item", "session") and _BARE_ID.fullmatch(value)
        )
        return value if harmless else f"'{value}"
    return value
