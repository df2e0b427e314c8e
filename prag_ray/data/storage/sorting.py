"""Sorts tables that need not fit in memory."""

import tempfile
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from prag_ray.data.storage.spread import Dealt, Spread
from prag_ray.data.storage.tables import BATCH_ROWS, scratch_database


def sort(rows: pa.RecordBatchReader, *keys: str) -> Iterator[pa.RecordBatch]:
    """The rows in the order of the columns `keys`, with their schema unchanged."""
    # DuckDB ignores the case of names, so it sees numbers in their place.
    numbered = pa.schema([field.with_name(f"c{i}") for i, field in enumerate(rows.schema)])
    order = ", ".join(f"c{rows.schema.get_field_index(key)}" for key in keys)
    with tempfile.TemporaryDirectory() as scratch, scratch_database(scratch) as database:
        # Spooled first, so that an error in `rows` reaches the caller as it was raised.
        with pa.ipc.new_stream(f"{scratch}/rows", numbered) as spool:
            for batch in rows:
                spool.write(batch.rename_columns(numbered.names))
        with pa.OSFile(f"{scratch}/rows") as file:
            database.register("rows", pa.ipc.open_stream(file))
            ordered = database.sql(f"FROM rows ORDER BY {order}").to_arrow_reader(BATCH_ROWS)
            for batch in ordered:
                yield batch.rename_columns(rows.schema.names).cast(rows.schema)


def in_order(rows: Spread, key: str, firsts: Sequence[int]) -> Spread:
    """Sorted by the whole numbers in `key`, which is dropped. Part n starts at `firsts[n]`."""

    def deal(table: pa.Table) -> Dealt:
        parts = np.searchsorted(firsts, table[key].to_numpy(), "right") - 1
        return Dealt.to(parts, table, len(firsts), crew)

    def ordered(table: pa.Table) -> pa.Table:
        return table.drop_columns(key).take(np.argsort(table[key].to_numpy()))

    crew = rows.crew
    return Spread.of(crew, list(rows.each(deal))).changed(ordered)


def groups(
    batches: Iterator[pa.RecordBatch], key: str, limit: int | None = None
) -> Iterator[tuple[int, pa.Table]]:
    """Each run of rows with one value of `key`, without that column, in tables of `limit` rows."""
    value, held, count = 0, list[pa.RecordBatch](), 0
    for batch in batches:
        while len(batch):
            keys = batch[key].to_numpy()
            if held and (keys[0] != value or count == limit):
                yield value, pa.Table.from_batches(held)
                held, count = [], 0
            value = int(keys[0])
            size = int(keys.searchsorted(value, "right"))
            size = min(size, limit - count) if limit else size
            held.append(batch.slice(0, size).drop_columns(key))
            batch, count = batch.slice(size), count + size
    if held:
        yield value, pa.Table.from_batches(held)
