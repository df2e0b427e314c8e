"""Who works on the pieces of a table."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import pyarrow as pa

from prag_ray.data.storage.location import Location
from prag_ray.data.storage.spools import Spool

T = TypeVar("T")
R = TypeVar("R")

PIECE_BYTES = 2**24


class Crew:
    """This one is a single process. Another may send the work, with its closure, elsewhere.

    So work tells of a piece only by its result, which is small. Rows wait in `scratch`.
    """

    def __init__(self, scratch: Location, piece_bytes: int = PIECE_BYTES) -> None:
        self.scratch, self.piece_bytes = scratch, piece_bytes

    def __reduce__(self) -> tuple[type, tuple[Location, int]]:
        """A worker does its share by itself."""
        return Crew, (self.scratch, self.piece_bytes)

    def map(self, work: Callable[[T], R], pieces: Sequence[T]) -> Iterator[R]:
        """The results in order."""
        return map(work, pieces)

    def tally(
        self, work: Callable[[T], R], pieces: Sequence[T], tallies: Sequence[Counter[Any]]
    ) -> Iterator[R]:
        """As `map`, for work that also counts in `tallies`. At the end, they hold the sums."""

        def taken() -> list[Counter[Any]]:
            found = [tally.copy() for tally in tallies]
            for tally in tallies:
                tally.clear()
            return found

        sums = taken()
        for result, found in self.map(lambda piece: (work(piece), taken()), pieces):
            _add(sums, found)
            yield result
        _add(tallies, sums)

    def once(self, work: Callable[[], R]) -> R:
        """For a step that needs a number for each row, which the driver is not to hold."""
        [result] = self.map(lambda _: work(), [None])
        return result

    def reach(self, file: Location) -> Location:
        """The file, or a copy, where the workers can read it."""
        return file

    def spool(self, table: pa.Table) -> Spool:
        return Spool.of(table, self.scratch)

    def bundled(self, things: Sequence[T], size: Callable[[T], int]) -> list[list[T]]:
        """Neighbours together, as far as they fit in a piece."""
        bundles, room = list[list[T]](), 0
        for thing in things:
            if (room := room - size(thing)) < 0 or not bundles:
                bundles.append([])
                room = self.piece_bytes - size(thing)
            bundles[-1].append(thing)
        return bundles

    def portions(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
        """The rows, a piece at a time."""
        held, size = [], 0
        for batch in batches:
            held.append(batch)
            if (size := size + batch.nbytes) >= self.piece_bytes:
                yield pa.Table.from_batches(held)
                held, size = [], 0
        if held:
            yield pa.Table.from_batches(held)


def _add(sums: Sequence[Counter[Any]], more: Sequence[Counter[Any]]) -> None:
    for total, found in zip(sums, more, strict=True):
        total.update(found)


@contextmanager
def or_alone(crew: Crew | None = None) -> Iterator[Crew]:
    with tempfile.TemporaryDirectory() as scratch:
        yield crew or Crew(Location.of(scratch))
