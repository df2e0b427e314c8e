"""The ingested events, as sessions of item codes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from prag_ray.data.ids import Ids
from prag_ray.data.storage.location import Location, shard_file


@dataclass(frozen=True)
class Sessions:
    """Session n is `items[starts[n] : starts[n + 1]]`."""

    starts: np.ndarray
    items: np.ndarray

    @classmethod
    def of(cls, lengths: np.ndarray, items: np.ndarray) -> "Sessions":
        return cls(np.append(0, np.cumsum(lengths, dtype=np.int64)), items.astype(np.int32))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self.items[self.starts[n] : self.starts[n + 1]] for n in range(len(self)))

    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def owners(self) -> np.ndarray:
        """Each event's session."""
        return np.repeat(np.arange(len(self)), self.lengths())

    def targets(self) -> np.ndarray:
        """The events that are not a session's first."""
        return np.flatnonzero(np.diff(self.owners()) == 0) + 1

    def where(self, chosen: np.ndarray) -> "Sessions":
        return self.of(self.lengths()[chosen], self.items[chosen[self.owners()]])

    def among(self, known: np.ndarray) -> "Sessions":
        """Without the other items, and then without the sessions that have no target."""
        kept = known[self.items]
        lengths = np.bincount(self.owners()[kept], minlength=len(self))
        return self.of(lengths, self.items[kept]).where(lengths > 1)


class EventLog:
    """Sessions run from the oldest to the newest. Items are those outside the test part."""

    def __init__(self, folder: Location) -> None:
        self._folder = folder
        index = (folder / "index.safetensors").read_arrays()
        self._sessions, self._parts = Sessions(index["starts"], index["items"]), index["parts"]

    def __reduce__(self) -> tuple[type, tuple[Location]]:
        return EventLog, (self._folder,)

    @cached_property
    def items(self) -> Ids:
        return Ids(self._folder / "items.parquet")

    def sessions(self, *parts: int) -> Sessions:
        return self._sessions.where(np.isin(self._parts, parts))

    def table(self, part: int) -> pa.Table:
        """Its rows of `events/`."""
        return (self._folder / "events" / shard_file(part)).read_table()

    def counts(self, *parts: int) -> np.ndarray:
        return np.bincount(self.sessions(*parts).items, minlength=len(self.items))
