"""Tables that are given from Python."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pandas as pd
import pyarrow as pa

from prag_ray.data.storage.location import Location, shard_file
from prag_ray.errors import UserError


def write_frame(frame: Any, name: str, out: Location) -> None:
    """Writes a DataFrame, an Arrow table or a Ray Dataset as a Parquet folder."""
    with unreadable(name, out):
        for number, table in enumerate(_tables(frame)):
            (out / shard_file(number)).write_table(table.replace_schema_metadata())


@contextmanager
def unreadable(name: str, out: Location) -> Iterator[None]:
    """Refuses the table, unless it is written to `out` inside."""
    try:
        yield
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise UserError(
            f"{name}: cannot be read ({error}). Give a path, a DataFrame or a Ray Dataset."
        ) from None
    if not out.exists():
        raise UserError(f"{name}: no rows. Give some.")


def _tables(frame: Any) -> Iterator[pa.Table]:
    if hasattr(frame, "iter_internal_ref_bundles"):
        ordered = frame.copy(frame, _deep_copy=True)  # so that the user's context is left alone
        ordered.context.execution_options.preserve_order = True
        yield from ordered.iter_batches(batch_size=100_000, batch_format="pyarrow")
    elif isinstance(frame, pd.DataFrame):
        keys = [name for name in frame.index.names if name is not None and name not in frame]
        frame = frame.reset_index(keys) if keys else frame
        mixed = dict.fromkeys(frame.columns[frame.dtypes == "object"], "string")
        yield pa.Table.from_pandas(frame.astype(mixed).rename(columns=str), preserve_index=False)
    else:
        yield pa.table(frame)
