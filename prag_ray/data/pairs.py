"""A user's file of pairs: into pieces by shard, and back out in its own order with the answers."""

import csv
import io
import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from prag_ray.data.catalogue import Catalogue
from prag_ray.data.location import Location, part
from prag_ray.data.sorting import groups, sort
from prag_ray.data.tables import Source, strings
from prag_ray.errors import UserError

PIECE_ROWS = 20_000
PART_ROWS = 1_000_000
PLACE = "prag place"  # a row's place in the user's file

_OUR_PART = re.compile(r"part-\d{5}\.parquet")
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?", re.I)
_BARE_ID = re.compile(r"[\w-]+")


def scatter(source: Source, catalogue: Catalogue, taken: list[str], out: Location) -> list[int]:
    """Writes pieces to `out/SHARD/` and returns the shards. Names in `taken` get a prefix."""

    def refuse(line: int, reason: str, content: str) -> None:
        raise UserError(f"{source.uri}, line {line}: {reason}. Correct the line or remove it.")

    with source.open(refuse) as batches:
        columns = source.find(batches.schema.names, ("item",), ("user",))
        others = [field for field in batches.schema if field.name not in columns.values()]
        own = {
            "user": pa.string(),
            "item": pa.string(),
            PLACE: pa.int64(),
            "prag shard": pa.int64(),
            "prag code": pa.int64(),
        }
        names = {name.lower() for name in (*taken, *own)}
        passed = []
        for field in others:
            name = field.name
            while name.lower() in names or (name != field.name and name in batches.schema.names):
                name = f"input_{name}"
            names.add(name.lower())
            passed.append(field.with_name(name))
        schema = pa.schema([*own.items(), *passed])

        def routed() -> Iterator[pa.RecordBatch]:
            done = 0
            for batch in batches:
                if not len(batch := _without_blank_rows(batch)):
                    continue
                items = [item.strip() for item in strings(batch[columns["item"]])]
                users = strings(batch[columns["user"]]) if "user" in columns else [""] * len(items)
                codes, places = (
                    catalogue.items.codes(items),
                    np.arange(done, done := done + len(items)),
                )
                routing = [
                    [user.strip() or None for user in users],
                    items,
                    places,
                    catalogue.shard_of(codes),
                    codes,
                ]
                yield pa.record_batch([*routing, *(batch[field.name] for field in others)], schema)

        ordered = sort(
            pa.RecordBatchReader.from_batches(schema, routed()), "prag shard", "prag code", PLACE
        )
        shards = []
        for number, (shard, piece) in enumerate(groups(ordered, "prag shard", PIECE_ROWS)):
            (out / str(shard) / part(number)).write_table(piece.drop_columns("prag code"))
            shards.append(shard)
    if not shards:
        raise UserError(f"{source.uri}: no rows. Give a row for each item to explain.")
    return sorted(set(shards))


def check_target(target: Location) -> None:
    """Refuses a place where writing would destroy something other than an earlier result."""
    if _is_csv(target):
        if target.exists() and not target.is_file():
            raise UserError(f"--to {target}: a folder of that name exists. Choose another name.")
    elif target.is_file() or not all(_OUR_PART.fullmatch(file.name) for file in target.children()):
        raise UserError(
            f"--to {target}: holds other data. Name a new folder, or a file ending in .csv."
        )


def gather(pieces: list[Location], target: Location) -> None:
    """Writes the pieces in the order of `PLACE`, as a Parquet folder or a CSV file."""
    schema = pieces[0].read_table().schema
    every = (batch for piece in pieces for batch in piece.read_table().to_batches())
    ordered = sort(pa.RecordBatchReader.from_batches(schema, every), PLACE)
    batches = (batch.drop_columns(PLACE) for batch in ordered)
    schema = schema.remove(schema.get_field_index(PLACE))
    (_write_csv if _is_csv(target) else _write_parquet)(schema, batches, target)


def _is_csv(target: Location) -> bool:
    return target.name.lower().endswith(".csv")


def _without_blank_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    return batch.filter(np.any([np.asarray(column.is_valid()) for column in batch], axis=0))


def _write_parquet(schema: pa.Schema, batches: Iterator[pa.RecordBatch], target: Location) -> None:
    stale = set(target.children())
    for number, first in enumerate(batches):
        with (
            (target / part(number)).writer() as stream,
            pq.ParquetWriter(stream, schema, compression="zstd") as writer,
        ):
            writer.write(first)
            rows = len(first)
            while rows < PART_ROWS and (batch := next(batches, None)) is not None:
                writer.write(batch)
                rows += len(batch)
        stale.discard(target / part(number))
    for file in stale:
        file.remove()


def _write_csv(schema: pa.Schema, batches: Iterator[pa.RecordBatch], target: Location) -> None:
    # Without the byte-order mark, Excel reads UTF-8 as a Windows code page.
    with target.writer() as stream, io.TextIOWrapper(stream, "utf-8-sig", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(_cell("", name) for name in schema.names)
        for batch in batches:
            writer.writerows([_cell(*pair) for pair in row.items()] for row in batch.to_pylist())


def _cell(column: str, value: Any) -> Any:
    """Lists become JSON, and text that a spreadsheet would run as a formula gets an apostrophe."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        harmless = _NUMBER.fullmatch(value) or (
            column in ("user", "item") and _BARE_ID.fullmatch(value)
        )
        return value if harmless else f"'{value}"
    return value
