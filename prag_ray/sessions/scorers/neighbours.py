"""Session-based nearest neighbours, on CSR arrays."""

import numpy as np
from numba import njit
from scipy import sparse

from prag_ray.data.events.sessions import Sessions
from prag_ray.learn.index import IN_MEMORY, Index
from prag_ray.learn.scores import slots
from prag_ray.learn.top import first_highest
from prag_ray.sessions.config import NeighboursConfig

#: In `wknn`, a weight falls to 1/e over this many steps of the current session,
HISTORY_STEPS = 3.0
#: over this many steps between a neighbour's item and the latest one that both sessions share,
NEIGHBOUR_STEPS = 4.0
#: and over this share of the log's sessions.
AGE = 1.0


class Neighbours:
    """Sessions are numbered from the oldest, and the newer of two equal neighbours is kept."""

    def __init__(self, log: Sessions, items: int, index: Index = IN_MEMORY) -> None:
        def build() -> dict[str, sparse.csr_matrix]:
            return {"holds": (holds := log.sets(items)), "held": holds.T.tocsr()}

        holds, held = map(index.get("neighbours", build).__getitem__, ("holds", "held"))
        self._sets, self._postings = (holds.indptr, holds.indices), (held.indptr, held.indices)
        self._log, self._slots = log, slots(items)
        self.sessions_with = np.diff(held.indptr)

    def sknn(self, session: np.ndarray, config: NeighboursConfig) -> tuple[np.ndarray, np.ndarray]:
        """Items, and for each the summed cosine of the neighbours that hold it."""
        return _sknn(
            session, *self._postings, *self._sets, config.sample, config.neighbours, self._slots
        )

    def wknn(self, session: np.ndarray, config: NeighboursConfig) -> tuple[np.ndarray, np.ndarray]:
        """SKNN with more weight on recent clicks, on new sessions, and on items near a match."""
        log = self._log.starts, self._log.items
        sizes = config.sample, config.neighbours
        return _wknn(session, *self._postings, self._sets[0], *log, *sizes, self._slots)


@njit(cache=True)
def _newest(
    items: np.ndarray, weights: np.ndarray, starts: np.ndarray, sessions: np.ndarray, sample: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Merges the items' postings from the newest: sessions, shared weight, the heaviest item."""
    cursors, ends = starts[items + 1] - 1, starts[items]
    found, shared = np.empty(sample, np.int64), np.zeros(sample)
    match, size = np.empty(sample, np.int64), 0
    while size < sample:
        newest = -1
        for i in range(len(items)):
            if cursors[i] >= ends[i]:
                newest = max(newest, sessions[cursors[i]])
        if newest < 0:
            break
        heaviest = -1.0
        for i in range(len(items)):
            if cursors[i] >= ends[i] and sessions[cursors[i]] == newest:
                cursors[i] -= 1
                shared[size] += weights[i]
                if weights[i] > heaviest:
                    heaviest, match[size] = weights[i], items[i]
        found[size] = newest
        size += 1
    return found[:size], shared[:size], match[:size]


@njit(cache=True)
def _summed(
    items: np.ndarray, votes: np.ndarray, slots: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    size = 0
    for i in range(len(items)):
        item, vote = items[i], votes[i]
        if slots[item] < 0:
            slots[item], items[size], votes[size] = size, item, vote
            size += 1
        else:
            votes[slots[item]] += vote
    for i in range(size):
        slots[items[i]] = -1
    return items[:size], votes[:size].astype(np.float32)


@njit(cache=True)
def _sknn(
    session: np.ndarray,
    posting_starts: np.ndarray,
    postings: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
    sample: int,
    count: int,
    slots: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    own = np.unique(session)
    found, shared, _ = _newest(own, np.ones(len(own)), posting_starts, postings, sample)
    similarity, total = shared, 0
    for n, other in enumerate(found):  # squared, so that equal ratios tie exactly
        similarity[n] = shared[n] ** 2 / (len(own) * (starts[other + 1] - starts[other]))
    kept = first_highest(similarity, count)
    for n in kept:
        similarity[n] = np.sqrt(similarity[n])
        total += starts[found[n] + 1] - starts[found[n]]
    items, votes, size = np.empty(total, np.int64), np.empty(total), 0
    for n in kept:
        for place in range(starts[found[n]], starts[found[n] + 1]):
            items[size], votes[size] = members[place], similarity[n]
            size += 1
    return _summed(items, votes, slots)


@njit(cache=True)
def _wknn(
    session: np.ndarray,
    posting_starts: np.ndarray,
    postings: np.ndarray,
    set_starts: np.ndarray,
    starts: np.ndarray,
    events: np.ndarray,
    sample: int,
    count: int,
    slots: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    own = np.unique(session)
    weights = np.empty(len(own))
    for step, item in enumerate(session):
        weights[np.searchsorted(own, item)] = np.exp((step + 1 - len(session)) / HISTORY_STEPS)
    found, shared, match = _newest(own, weights, posting_starts, postings, sample)
    similarity = shared / np.sqrt(len(own) * (set_starts[found + 1] - set_starts[found]))
    similarity *= np.exp((found / (len(starts) - 1) - 1) / AGE)
    kept = first_highest(similarity, count)
    total = (starts[found[kept] + 1] - starts[found[kept]]).sum()
    items, votes, size = np.empty(total, np.int64), np.empty(total), 0
    for n in kept:
        theirs = events[starts[found[n]] : starts[found[n] + 1]]
        at = np.flatnonzero(theirs == match[n])[-1]
        for step, item in enumerate(theirs):
            items[size] = item
            votes[size] = similarity[n] * np.exp(-abs(step - at) / NEIGHBOUR_STEPS)
            size += 1
    return _summed(items, votes, slots)
