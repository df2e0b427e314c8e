"""The ingested events, as sessions of item codes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy import sparse

from prag_ray.data.ids import Ids
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.data.storage.mapped import map_arrays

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

    def sets(self, items: int) -> sparse.csr_matrix:
        """Sessions × items: whether the one holds the other."""
        held = np.ones(len(self.items), bool), (self.owners(), self.items)
        return sparse.csr_matrix(held, (len(self), items))

    def span(self, start: int, stop: int) -> "Sessions":
        """Those with these numbers. Their events are not copied."""
        events = slice(self.starts[start], self.starts[stop])
        starts = self.starts[start : stop + 1] - events.start if start else self.starts[: stop + 1]
        return Sessions(starts, self.items[events], self.types[events], self.users[start:stop])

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

    def __reduce__(self) -> tuple[type, tuple[Location]]:
        return EventLog, (self._folder,)

    @cached_property
    def _index(self) -> dict[str, np.ndarray]:
        return map_arrays(self._folder / "index.safetensors")

    @property
    def has_users(self) -> bool:
        return "users" in self._index

    @property
    def is_orders(self) -> bool:
        """Whether its sessions are orders, within which no item comes before another."""
        return "orders" in self._index

    @cached_property
    def items(self) -> Ids:
        return Ids(self._folder / "items.parquet")

    @cached_property
    def users(self) -> Ids:
        return Ids(self._folder / "users.parquet")

    def had(self) -> pa.ChunkedArray:
        """For each of `users`, every item that the log has for them, in any part or in none."""
        return (self._folder / "users.parquet").read_table(["item_list"])["item_list"]

    def with_unseen(self, latest: int) -> list[list[str]]:
        """The test sessions that have an item which is not among `items`, whole."""
        file = self._folder / "unseen.parquet"
        return file.read_table()["item_list"][-latest:].to_pylist() if file.exists() else []

    def sessions(self, *parts: int) -> Sessions:
        """Those of some parts in a row, which stay on disk until they are read."""
        index, count = self._index, len(self._index["parts"])
        types = index.get("types", np.zeros(len(index["items"]), np.int8))
        users = index.get("users", np.broadcast_to(np.int32(NOBODY), count))
        bounds = index["parts"].searchsorted(np.array([min(parts), max(parts) + 1], np.int8))
        return Sessions(index["starts"], index["items"], types, users).span(*bounds.tolist())

    def table(self, part: int, columns: list[str] | None = None) -> pa.Table:
        """Its rows of `events/`."""
        stem = shard_file(part).removesuffix(".parquet")
        files = (f for f in (self._folder / "events").children() if f.name.startswith(stem))
        return pa.concat_tables(file.read_table(columns) for file in files)

    def ends(self, part: int) -> np.ndarray:
        """When each of its sessions ended, in milliseconds."""
        times = self.table(part, ["time"])["time"].cast(pa.int64())
        return times.take(self.sessions(part).starts[1:] - 1).to_numpy()

    def counts(self, *parts: int) -> np.ndarray:
        return np.bincount(self.sessions(*parts).items, minlength=len(self.items))
