"""What the readers and writers of tables share."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.errors import UserError

BATCH_ROWS = 8192
PACKING = 4  # by which compression shrinks a table
PEEK_ROWS = 100  # that a dry run is shown


def strings(column: pa.Array | pa.ChunkedArray) -> list[str]:
    return text_of(column).to_pylist()


def text_of(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A column's values as text, with an empty string for a missing one."""
    if pa.types.is_floating(column.type):  # pandas makes floats of whole ids beside a missing one
        numbers = column.cast(pa.float64())
        numbers = pc.if_else(pc.is_nan(numbers), None, numbers)
        values = pc.unique(numbers).drop_null()
        texts = [f"{n:.0f}" if n.is_integer() else str(n) for n in values.to_pylist()]
        column = pa.array(texts, pa.large_string()).take(pc.index_in(numbers, values))
    try:
        return column.cast(pa.large_string()).fill_null("")
    except pa.ArrowException:
        raise UserError(
            f"A column of type {column.type} cannot be read as text. "
            "Name another with --column ROLE=NAME."
        ) from None


def large(text: str) -> pa.Scalar:
    """Of the type that `text_of` gives."""
    return pa.scalar(text, pa.large_string())


def matches(cells: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    """Whether each cell is that as a whole, in RE2's syntax."""
    return np.asarray(pc.match_substring_regex(cells, f"^(?:{pattern})$"), bool)


def blanks(cells: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.binary_length(cells)) == 0


def counted(cells: pa.Array | pa.ChunkedArray) -> Counter[Any]:
    """In the order of first appearance."""
    values, counts = pc.value_counts(cells).flatten()
    return Counter(dict(zip(values.to_pylist(), counts.to_pylist(), strict=True)))


def numbered(ids: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The ids, sorted, and each row's position among them."""
    ids = pc.dictionary_encode(ids).combine_chunks()
    order = pc.sort_indices(ids.dictionary).to_numpy()
    return ids.dictionary.take(order), np.argsort(order).astype(np.int32)[ids.indices.to_numpy()]


def median(counts: Mapping[int, int]) -> float:
    """Of values that each occur so many times."""
    values, times = np.array(sorted(counts.items())).T
    middle = (times.sum() - 1) // 2, times.sum() // 2
    return float(values[times.cumsum().searchsorted(middle, "right")].mean())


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
