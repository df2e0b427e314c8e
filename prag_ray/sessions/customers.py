"""Each customer's earlier sessions, and the rankers' features from them."""

from typing import NamedTuple

import numpy as np

from prag_ray.data.events.sessions import NOBODY, Sessions
from prag_ray.learn.index import IN_MEMORY, Index
from prag_ray.sessions.transitions import WORTH

VISITS = 100  # of a customer's latest sessions that are read
DECAY = 0.8  # of a session's weight, for each later one
FEATURES = (
    *("own_times", "own_share", "own_weight", "own_visits_since", "own_age", "own_type"),
    *("own_visits", "own_items", "own_repeats", "own_absence"),
)


class History(NamedTuple):
    """A row for each item that a customer has had, in the order of their codes.

    An age is the share of the log's sessions that have come since.
    """

    items: np.ndarray
    times: np.ndarray  # sessions with the item
    weights: np.ndarray
    since: np.ndarray  # the customer's sessions since the last of those
    ages: np.ndarray
    types: np.ndarray
    visits: int

    def strongest(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Items from the heaviest, and weights that add up to 1."""
        order = np.argsort(-self.weights, kind="stable")[:count]
        return self.items[order], self.weights[order] / self.weights[order].sum()

    def features(self, items: np.ndarray) -> dict[str, np.ndarray | float]:
        places = np.minimum(self.items.searchsorted(items), len(self.items) - 1)
        had = self.items[places] == items
        return {
            "own_times": self.times[places] * had,
            "own_share": self.times[places] * had / self.visits,
            "own_weight": self.weights[places] * had,
            "own_visits_since": np.where(had, self.since[places], VISITS),
            "own_age": np.where(had, self.ages[places], 2),
            "own_type": (self.types[places] + 1) * had,
            "own_visits": self.visits,
            "own_items": len(self.items),
            "own_repeats": 1 - len(self.items) / self.times.sum(),
            "own_absence": self.ages.min(),
        }


class Customers:
    def __init__(self, log: Sessions, index: Index = IN_MEMORY) -> None:
        def build() -> dict[str, np.ndarray]:
            order = np.argsort(log.users, kind="stable")[np.count_nonzero(log.users == NOBODY) :]
            return {"order": order, "users": log.users[order]}

        found = index.get("customers", build)
        self._log, self._order, self._users = log, found["order"], found["users"]

    def history(self, user: int, before: int | None = None) -> History | None:
        """From their sessions with a number under `before`. None for a stranger."""
        log, now = self._log, len(self._log) if before is None else before
        bounds = self._users.searchsorted(np.array([user, user + 1], self._users.dtype))
        visits = self._order[slice(*bounds)]
        visits = visits[: visits.searchsorted(now)][::-1][:VISITS]
        lengths = log.starts[visits + 1] - log.starts[visits]
        if not lengths.sum():
            return None
        since = np.repeat(np.arange(len(visits)), lengths)
        events = np.arange(len(since)) + (log.starts[visits] - np.cumsum(lengths) + lengths)[since]
        order = np.lexsort((-log.types[events], since, log.items[events]))
        items, types, since = log.items[events][order], log.types[events][order], since[order]
        distinct = (np.diff(items, prepend=-1) != 0) | (np.diff(since, prepend=-1) != 0)
        items, types, since = items[distinct], types[distinct], since[distinct]
        firsts = np.flatnonzero(np.diff(items, prepend=-1))
        return History(
            items[firsts].astype(np.int64),
            np.diff(firsts, append=len(items)),
            np.add.reduceat(WORTH[types] * DECAY**since, firsts),
            since[firsts],
            (now - visits[since[firsts]]) / now,
            np.maximum.reduceat(types, firsts),
            len(visits),
        )
