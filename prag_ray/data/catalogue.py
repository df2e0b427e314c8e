"""The ingested reviews: ids and numbers in memory, text in shards."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import safetensors.numpy

from prag_ray.data.location import Location, hash64, part
from prag_ray.data.ratings import Scale

UNKNOWN = -1

REVIEWS = pa.schema(
    {
        "review_id": pa.string(),
        "user": pa.string(),
        "item": pa.string(),
        "rating": pa.float64(),
        "text": pa.string(),
        "time": pa.timestamp("ms"),
        "split": pa.string(),
    }
)


class Ids:
    """Sorted ids. An id's code is its position."""

    def __init__(self, file: Location) -> None:
        self._ids = file.read_table().column(0).combine_chunks()

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, code: int) -> str:
        return self._ids[code].as_py()

    def codes(self, ids: Iterable[str | None]) -> np.ndarray:
        """The code of each id, or `UNKNOWN`."""
        ids = list(ids)
        known = {id_: self._code(id_) for id_ in set(ids) if id_ is not None}
        return np.array([UNKNOWN if id_ is None else known[id_] for id_ in ids], np.int64)

    def _code(self, id_: str) -> int:
        code = bisect_left(self, id_)
        return code if code < len(self) and self[code] == id_ else UNKNOWN


class Catalogue:
    """Reviews are numbered by row, in the order of their items, so a shard is a range of rows.

    `user`, `item`, `rating`, `part` (for fitting) and `evidence` (may be cited) have a value for
    each row. `newest` lists the rows from the newest to the oldest.
    """

    def __init__(self, folder: Location) -> None:
        self._folder = folder
        index = safetensors.numpy.load((folder / "index.safetensors").read_bytes())
        self.user, self.item, self.rating = index["user"], index["item"], index["rating"]
        self.part, self.evidence, self.newest = index["part"], index["evidence"], index["newest"]
        self.starts = index["starts"]
        self.scale = Scale(*index["scale"].tolist())
        self.reviews = lru_cache(maxsize=16)(self._reviews)

    @cached_property
    def users(self) -> Ids:
        return Ids(self._folder / "users.parquet")

    @cached_property
    def items(self) -> Ids:
        return Ids(self._folder / "items.parquet")

    @property
    def shards(self) -> int:
        return len(self.starts) - 1

    def rows(self, shard: int) -> np.ndarray:
        return np.arange(self.starts[shard], self.starts[shard + 1])

    def rows_of(self, item: int) -> np.ndarray:
        return np.arange(*self.item.searchsorted(np.array([item, item + 1], self.item.dtype)))

    def find(self, review_id: str) -> int | None:
        """The review's row."""
        hashes, wanted = self._lookup["hashes"], np.uint64(hash64(review_id))
        place = min(int(hashes.searchsorted(wanted)), len(hashes) - 1)
        return int(self._lookup["rows"][place]) if hashes[place] == wanted else None

    def shard_of(self, items: np.ndarray) -> np.ndarray:
        """Each item's shard. Unknown items go to the first."""
        return np.maximum(self.item[self.starts[:-1]].searchsorted(items, "right") - 1, 0)

    def texts(self, rows: np.ndarray) -> Iterator[str]:
        return self.values("text", rows)

    def values(self, column: str, rows: np.ndarray) -> Iterator[Any]:
        """A column of `reviews/` at the rows. Sorted rows read each shard once."""
        for row, shard in zip(rows, self.starts.searchsorted(rows, "right") - 1, strict=True):
            yield self.reviews(int(shard))[column][row - self.starts[shard]].as_py()

    @cached_property
    def _lookup(self) -> dict[str, np.ndarray]:
        return safetensors.numpy.load((self._folder / "lookup.safetensors").read_bytes())

    def _reviews(self, shard: int) -> pa.Table:
        return (self._folder / "reviews" / part(shard)).read_table()
