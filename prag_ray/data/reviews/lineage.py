"""How a corpus follows from an earlier one: the same texts, users and items, under other codes."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.digests import Digests


class Matches(NamedTuple):
    """Each new row's old one, and the old rows that are gone."""

    rows: np.ndarray
    gone: np.ndarray


class Lineage:
    """`UNKNOWN` stands for none."""

    def __init__(self, old: Corpus, new: Corpus) -> None:
        self.old, self.new = old, new

    def __reduce__(self) -> tuple[type, tuple[Corpus, Corpus]]:
        return Lineage, (self.old, self.new)

    @cached_property
    def users(self) -> np.ndarray:
        """Each old user's new code."""
        return _codes(self.old.names("user"), self.new.names("user"))

    @cached_property
    def items(self) -> np.ndarray:
        """Each old item's new code."""
        return _codes(self.old.names("item"), self.new.names("item"))

    def old_shards(self, items: np.ndarray) -> list[int]:
        """Those that held any of these new items."""
        return np.unique(self.old.shard_of(np.flatnonzero(np.isin(self.items, items)))).tolist()

    def carried(
        self,
        rows: np.ndarray,
        texts: np.ndarray,
        digests: Digests,
        stored: Callable[[np.ndarray], pa.Table],
    ) -> tuple[pa.Table, np.ndarray]:
        """What was `stored` for the rows' `texts`, under today's rows and ids; and the other rows.

        `digests` are the old corpus's.
        """
        was = digests.find(texts, rows * len(self.old.item) // len(self.new.item))
        known, was = rows[was != UNKNOWN], was[was != UNKNOWN]
        table = stored(np.unique(was))
        first, last = (table["row"].to_numpy().searchsorted(was, s) for s in ("left", "right"))
        owners = np.repeat(np.arange(len(known)), last - first)
        table = table.take(first[owners] + np.arange(len(owners)) - owners.searchsorted(owners))
        ids = self.new.take(known)["review_id"].take(owners)
        table = table.set_column(0, "row", [known[owners]]).set_column(1, "review_id", ids)
        return table, np.setdiff1d(rows, known)

    def untouched(self, items: np.ndarray, old: Digests, new: Digests) -> np.ndarray:
        """Those of the new items whose citable reviews are all as they were."""

        def evidence(corpus: Corpus, digests: Digests, item: int) -> bytes:
            rows = corpus.rows_of(item)
            rows = rows[corpus.evidence[rows]]
            return digests.wholes[rows].tobytes() + digests.texts[rows].tobytes()

        before = np.flatnonzero(np.isin(self.items, items)).tolist()
        same = [
            evidence(self.old, old, n) == evidence(self.new, new, self.items[n]) for n in before
        ]
        return self.items[before][np.array(same, bool)]

    def matches(self) -> Matches:
        """By id or else, as an id may be made from the text, by user and item."""
        old, new = self.old, self.new
        rows = places(new.id_hashes, old.id_hashes)
        gone, come = np.setdiff1d(np.arange(len(old.item)), rows), np.flatnonzero(rows == UNKNOWN)
        found = places(_numbered(new.pair_hashes[come]), _numbered(old.pair_hashes[gone]))
        rows[come[found != UNKNOWN]] = gone[found[found != UNKNOWN]]
        return Matches(rows, np.setdiff1d(gone, rows))


def places(wanted: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Where each value first stands `among` the others."""
    return _codes(pa.array(wanted), pa.array(among)).astype(np.int64)


def _codes(wanted: pa.Array, among: pa.Array) -> np.ndarray:
    return pc.index_in(wanted, among).fill_null(UNKNOWN).to_numpy()


def _numbered(hashes: np.ndarray) -> np.ndarray:
    """The second of two equal hashes is raised by 1, and so on, so that each has one match."""
    order = np.argsort(hashes, kind="stable")
    turns = np.arange(len(hashes)) - hashes[order].searchsorted(hashes[order])
    return hashes + turns[np.argsort(order)].astype(np.uint64)
