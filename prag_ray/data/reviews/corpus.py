"""The ingested reviews: ids and numbers in memory, text in shards."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from prag_ray.data.ids import Ids
from prag_ray.data.reviews.passages import spans
from prag_ray.data.reviews.ratings import Scale
from prag_ray.data.reviews.texts import parts
from prag_ray.data.splits import TEST
from prag_ray.data.storage.hashes import hash64
from prag_ray.data.storage.location import Location, shard_file

SAMPLE = 5000  # of one item's reviews, at most, that are held in memory together
PAST = "past.safetensors"  # beside a model that was first fitted on an earlier corpus
_SUFFIXES = "suffixes.json"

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


class Corpus:
    """Reviews are numbered by row, in the order of their items, so a shard is a range of rows.

    `user`, `item`, `rating`, `part` (for fitting), `evidence` (may be cited) and `added` (by an
    update) have a value for each row. `newest` lists the rows from the newest to the oldest.

    An item never spans two shards. For embedding, a long shard is cut into pieces.
    `models` are the folders of those that are judged on it.
    """

    def __init__(self, folder: Location, models: Sequence[Location] = ()) -> None:
        self._folder, self._models = folder, models
        index = (folder / "index.safetensors").read_arrays()
        self.user, self.item, self.rating = index["user"], index["item"], index["rating"]
        self.part, self.evidence, self.newest = index["part"], index["evidence"], index["newest"]
        self.starts, self.piece_starts = index["starts"], index["piece_starts"]
        self.added = index["added"]
        self.scale = Scale(*index["scale"].tolist())
        self.reviews = lru_cache(maxsize=16)(self._reviews)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """It is sent to a worker as its folder."""
        return Corpus, (self._folder, self._models)

    @cached_property
    def users(self) -> Ids:
        return Ids(self._folder / "users.parquet")

    @cached_property
    def items(self) -> Ids:
        return Ids(self._folder / "items.parquet")

    def names(self, role: str) -> pa.Array:
        """The ids of its users or its items, by code."""
        return (self._folder / f"{role}s.parquet").read_table().column(0).combine_chunks()

    @cached_property
    def pair_hashes(self) -> np.ndarray:
        """Of each row's user and item, and the same in every corpus."""
        users, items = (
            np.fromiter((hash64(f"{role} {id_}") for id_ in ids), np.uint64)
            for role, ids in (("user", self.users), ("item", self.items))
        )
        return users[self.user] ^ items[self.item]

    @cached_property
    def suffixes(self) -> list[str]:
        """What scrapers have added to the texts."""
        return file.read_json() if (file := self._folder / _SUFFIXES).exists() else []

    def __contains__(self, review_id: object) -> bool:
        return isinstance(review_id, str) and self.find(review_id) is not None

    @property
    def shards(self) -> int:
        return len(self.starts) - 1

    def rows(self, shard: int) -> np.ndarray:
        return np.arange(self.starts[shard], self.starts[shard + 1])

    @property
    def pieces(self) -> int:
        return len(self.piece_starts) - 1

    def piece_rows(self, piece: int) -> np.ndarray:
        return np.arange(self.piece_starts[piece], self.piece_starts[piece + 1])

    def sample(self, shard: int) -> np.ndarray:
        """The shard's rows, with those of a very large item thinned evenly to `SAMPLE`."""
        rows = self.rows(shard)
        _, firsts, counts = np.unique(self.item[rows], return_index=True, return_counts=True)
        places, sizes = np.arange(len(rows)) - firsts.repeat(counts), counts.repeat(counts)
        return rows[places * SAMPLE % sizes < SAMPLE]

    def held_out(self, part: int) -> np.ndarray:
        """A mask of that part's rows, less those that a model has met in an earlier corpus."""
        mask = self.part == part
        for past in self._pasts:
            mask[past["spoiled"]] = False
        return mask

    def test_order(self, seed: int) -> np.ndarray:
        if self._pasts:
            return self._pasts[0]["tests"]
        return np.random.default_rng(seed).permutation(np.flatnonzero(self.part == TEST))

    def test_sample(self, size: int, seed: int) -> np.ndarray:
        """Rows of test reviews. A smaller sample is the start of a larger one."""
        order = self.test_order(seed)
        return order[self.held_out(TEST)[order]][:size]

    def most_reviewed(self, count: int) -> list[str]:
        return [self.items[c] for c in np.argsort(-np.bincount(self.item), kind="stable")[:count]]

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

    def shards_of(self, rows: np.ndarray) -> list[int]:
        """Those that hold any of the rows, which may be given as a mask."""
        return np.unique(self.shard_of(self.item[rows])).tolist()

    def take(self, rows: np.ndarray) -> pa.Table:
        """Sorted rows of `reviews/`."""
        shards = self.starts.searchsorted(rows, "right") - 1
        tables = [
            self.reviews(n).take(rows[shards == n] - self.starts[n])
            for n in np.unique(shards).tolist()
        ]
        return pa.concat_tables(tables or [REVIEWS.empty_table()])

    def texts(self, rows: np.ndarray) -> Iterator[str]:
        return self.values("text", rows)

    def passages(self, review: dict[str, Any]) -> list[tuple[int, int]]:
        """The `start, end` of each, for a row of `reviews/`."""
        return [
            (first + start, first + end)
            for first, last, _ in parts(review)
            for start, end in spans(review["text"][first:last], self.suffixes)
        ]

    def sides(self, rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """1 where a place in a review is among its pros, and −1 among its cons."""
        found, table = np.zeros(len(rows), np.int8), self.take(each := np.unique(rows))
        if {"pros", "cons"} & set(table.column_names):
            of_row = dict(zip(each.tolist(), map(parts, table.to_pylist()), strict=True))
            for n, (row, at) in enumerate(zip(rows.tolist(), starts.tolist(), strict=True)):
                found[n] = sum(side for first, last, side in of_row[row] if first <= at < last)
        return found

    def features(self, rows: np.ndarray) -> Iterator[str | None]:
        """The gold feature of each of the sorted rows, where the input had that column."""
        shards = self.starts.searchsorted(rows, "right") - 1
        for shard in np.unique(shards).tolist():
            here, file = rows[shards == shard], self._folder / "features" / shard_file(shard)
            column = file.read_table()["feature"] if file.exists() else None
            yield from (
                column.take(here - self.starts[shard]).to_pylist() if column else [None] * len(here)
            )

    def values(self, column: str, rows: np.ndarray) -> Iterator[Any]:
        """A column of `reviews/` at the rows. Sorted rows read each shard once."""
        for row, shard in zip(rows, self.starts.searchsorted(rows, "right") - 1, strict=True):
            yield self.reviews(int(shard))[column][row - self.starts[shard]].as_py()

    @property
    def id_hashes(self) -> np.ndarray:
        """Of each row's `review_id`."""
        return self._lookup["hashes"][np.argsort(self._lookup["rows"])]

    @cached_property
    def _pasts(self) -> list[dict[str, np.ndarray]]:
        return [file.read_arrays() for m in self._models if (file := m / PAST).exists()]

    @cached_property
    def _lookup(self) -> dict[str, np.ndarray]:
        return (self._folder / "lookup.safetensors").read_arrays()

    def _reviews(self, shard: int) -> pa.Table:
        return (self._folder / "reviews" / shard_file(shard)).read_table()


def write_suffixes(suffixes: Iterable[str | None], out: Location) -> None:
    if found := sorted(set(filter(None, suffixes))):
        (out / _SUFFIXES).write_json(found)


def write_index(
    index: dict[str, np.ndarray],
    id_hashes: np.ndarray,
    ids: dict[str, list[str]],
    shard_reviews: int,
    out: Location,
) -> None:
    """All of a `Corpus` but its `reviews/`."""
    pieces = [
        np.linspace(start, end, max(1, (end - start) // shard_reviews) + 1).astype(np.int64)
        for start, end in pairwise(index["starts"])
    ]
    by_id = np.argsort(id_hashes)
    files = {
        "index": index | {"piece_starts": np.unique(np.concatenate(pieces))},
        "lookup": {"hashes": id_hashes[by_id], "rows": by_id.astype(np.int32)},
    }
    for name, arrays in files.items():
        (out / f"{name}.safetensors").write_arrays(arrays)
    for role, names in ids.items():
        (out / f"{role}s.parquet").write_table(pa.table({role: names}))
