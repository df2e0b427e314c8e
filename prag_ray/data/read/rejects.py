"""Keeps the rows that cannot be used."""

from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq

from prag_ray.data.storage.tables import BATCH_ROWS

REJECTED = pa.schema({"row": pa.int64(), "reason": pa.string(), "content": pa.string()})


class Rejects:
    """Counts bad rows by reason, and writes them to a Parquet file as they come.

    Where reviews have been erased, the content is left `blank`, as it might be theirs.
    """

    def __init__(self, path: str, blank: bool = False) -> None:
        self.counts, self._blank = Counter[str](), blank
        self._writer = pq.ParquetWriter(path, REJECTED)
        self._rows: list[dict[str, object]] = []

    def __call__(self, row: int, reason: str, content: str) -> None:
        self.counts[reason] += 1
        self._rows.append(
            {"row": row, "reason": reason, "content": None if self._blank else content}
        )
        if len(self._rows) == BATCH_ROWS:
            self._flush()

    def close(self) -> None:
        self._flush()
        self._writer.close()

    def _flush(self) -> None:
        self._writer.write_table(pa.Table.from_pylist(self._rows, REJECTED))
        self._rows.clear()
