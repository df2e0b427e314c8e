"""A table in pieces, which are dealt out again so that rows which belong together meet."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.storage.crew import Crew, R
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.spools import Spool
from prag_ray.data.storage.tables import PACKING, blanks

Part = Callable[[], pa.Table]


class Dealt(NamedTuple):
    """A piece whose rows `starts[n] : starts[n + 1]` are for the hand n."""

    spool: Spool
    starts: list[int]

    @classmethod
    def to(cls, hand: np.ndarray, table: pa.Table, hands: int, crew: Crew) -> "Dealt":
        starts = [0, *np.cumsum(np.bincount(hand, minlength=hands)).tolist()]
        order = np.argsort(hand.astype(np.min_scalar_type(hands)), kind="stable")
        return cls(crew.spool(table.take(order)), starts)

    @classmethod
    def by(cls, key: str, table: pa.Table, hands: int, crew: Crew) -> "Dealt":
        """Rows with one text in `key` go to one hand, from any piece. Blank ones go anywhere."""
        if hands == 1:
            return cls(crew.spool(table), [0, len(table)])
        keys = pc.dictionary_encode(table[key].cast(pa.large_binary()).combine_chunks())
        hashes = np.fromiter(map(zlib.crc32, keys.dictionary.to_numpy(zero_copy_only=False)), int)
        hashes = np.where(blanks(table[key]), np.arange(len(table)), hashes[keys.indices])
        return cls.to(hashes % hands, table, hands, crew)


class Spread(NamedTuple):
    """Each of `parts` makes its rows when a worker calls it."""

    crew: Crew
    parts: list[Part]

    @classmethod
    def of(cls, crew: Crew, dealt: Sequence[Dealt]) -> "Spread":
        """A part for each hand."""

        def part(hand: int) -> Part:
            ranges = [(spool, starts[hand], starts[hand + 1]) for spool, starts in dealt]
            return partial(_collected, [r for r in ranges if r[1] < r[2]] or ranges[:1])

        return cls(crew, list(map(part, range(len(dealt[0].starts) - 1))))

    @classmethod
    def of_files(cls, crew: Crew, files: Sequence[Location]) -> "Spread":
        """Parquet files of one schema. Small ones share a part."""
        bundles = crew.bundled(files, lambda file: file.size * PACKING)
        return cls(crew, [partial(_read, bundle) for bundle in bundles])

    def changed(self, change: Callable[[pa.Table], pa.Table]) -> "Spread":
        return Spread(self.crew, [partial(_after, change, part) for part in self.parts])

    def by(self, key: str) -> "Spread":
        if (hands := len(self.parts)) == 1:
            return self
        deal = partial(Dealt.by, key, hands=hands, crew=self.crew)
        return Spread.of(self.crew, list(self.each(deal)))

    def each(self, work: Callable[[pa.Table], R]) -> Iterator[R]:
        return self.crew.map(partial(_after, work), self.parts)


def _after(work: Callable[[pa.Table], R], part: Part) -> R:
    return work(part())


def _read(files: Sequence[Location]) -> pa.Table:
    return pa.concat_tables(file.read_table() for file in files)


def _collected(ranges: Sequence[tuple[Spool, int, int]]) -> pa.Table:
    return pa.concat_tables(spool.between(*rows) for spool, *rows in ranges).combine_chunks()
