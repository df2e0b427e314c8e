"""The ingested events, as sessions of item codes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from prag_ray.data.ids import Ids
from prag_ray.data.storage.location import Location, shard_file

NOBODY = -1


@dataclass(frozen=True)
class Sessions:
    """Session n is `items[starts[n] : starts[n + 1]]`.

    `types` has each event's place in `TYPES`, and `users` each session's user, or `NOBODY`.
    """

    starts: np.ndarray
    items: np.ndarray
    types: np.ndarray
    users: np.ndarray

    @classmethod
    def of(
        cls,
        lengths: np.ndarray,
        items: np.ndarray,
        types: np.ndarray | None = None,
        users: np.ndarray | None = None,
    ) -> "Sessions":
        return cls(
            np.append(0, np.cumsum(lengths, dtype=np.int64)),
            items.astype(np.int32),
            np.zeros(len(items), np.int8) if types is None else types,
            np.full(len(lengths), NOBODY, np.int32) if users is None else users,
        )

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
        kept = chosen[self.owners()]
        return self.of(
            self.lengths()[chosen], self.items[kept], self.types[kept], self.users[chosen]
        )

    def only(self, events: np.ndarray) -> "Sessions":
        """With just those events. Every session keeps its number."""
        lengths = np.bincount(self.owners()[events], minlength=len(self))
        return self.of(lengths, self.items[events], self.types[events], self.users)

    def among(self, known: np.ndarray) -> "Sessions":
        """Without the other items, and then without the sessions that have no target."""
        kept = self.only(known[self.items])
        return kept.where(kept.lengths() > 1)


class EventLog:
    """Sessions run from the oldest to the newest. Items are those outside the test part."""

    def __init__(self, folder: Location) -> None:
        self._folder = folder
        index = (folder / "index.safetensors").read_arrays()
        columns = index["items"], index.get("types"), index.get("users")
        self._sessions, self._parts = (
            Sessions.of(np.diff(index["starts"]), *columns),
            index["parts"],
        )
        self.has_users, self.has_types = "users" in index, "types" in index
        #: Whether its sessions are orders, within which no item comes before another.
        self.is_orders = "orders" in index

    def __reduce__(self) -> tuple[type, tuple[Location]]:
        return EventLog, (self._folder,)

    @cached_property
    def items(self) -> Ids:
        return Ids(self._folder / "items.parquet")

    @cached_property
    def users(self) -> Ids:
        return Ids(self._folder / "users.parquet")

    def had(self) -> pa.ChunkedArray:
        """For each of `users`, every item that the log has for them, in any part or in none."""
        return (self._folder / "users.parquet").read_table(["item_list"])["item_list"]

    def with_unseen(self) -> list[list[str]]:
        """The test sessions that have an item which is not among `items`, whole."""
        file = self._folder / "unseen.parquet"
        return file.read_table()["item_list"].to_pylist() if file.exists() else []

    def sessions(self, *parts: int) -> Sessions:
        return self._sessions.where(np.isin(self._parts, parts))

    def table(self, part: int) -> pa.Table:
        """Its rows of `events/`."""
        return (self._folder / "events" / shard_file(part)).read_table()

    def counts(self, *parts: int) -> np.ndarray:
        return np.bincount(self.sessions(*parts).items, minlength=len(self.items))
