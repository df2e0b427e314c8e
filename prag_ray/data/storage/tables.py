"""What the readers and writers of tables share."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from prag_ray.errors import UserError

BATCH_ROWS = 8192


def strings(column: pa.Array | pa.ChunkedArray) -> list[str]:
    return text_of(column).to_pylist()


def text_of(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A column's values as text, with an empty string for a missing one."""
    if pa.types.is_floating(column.type):  # pandas makes floats of whole ids beside a missing one
        numbers = (None if n is None or n != n else n for n in column.to_pylist())
        texts = [None if n is None else f"{n:.0f}" if n.is_integer() else str(n) for n in numbers]
        column = pa.array(texts, pa.large_string())
    try:
        return column.cast(pa.large_string()).fill_null("")
    except pa.ArrowException:
        raise UserError(
            f"A column of type {column.type} cannot be read as text. "
            "Name another with --column ROLE=NAME."
        ) from None


@contextmanager
def scratch_database(folder: str | Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A DuckDB that spills to `folder` and never downloads an extension."""
    config: dict[str, Any] = {"memory_limit": "400MB", "threads": 1, "temp_directory": str(folder)}
    try:
        with duckdb.connect(config=config | {"autoinstall_known_extensions": False}) as database:
            yield database
    except (duckdb.IOException, duckdb.OutOfMemoryException) as error:  # no room to spill
        raise OSError(str(error).partition("\n")[0]) from None


def rows_of(
    batches: Iterable[pa.RecordBatch], columns: Mapping[str, str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not blank: its number from 1, and its trimmed cells by role."""
    rows = (
        row
        for batch in batches
        for row in zip(*(strings(batch[c]) for c in columns.values()), strict=True)
    )
    for number, row in enumerate(rows, 1):
        if any(cells := [cell.strip() for cell in row]):
            yield number, dict(zip(columns, cells, strict=True))
