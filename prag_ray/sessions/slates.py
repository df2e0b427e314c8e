"""What every ranker is asked about: some candidates, each with a row of features."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from prag_ray.data.events.sessions import Sessions
from prag_ray.learn.scores import Order, Scores, ahead, best
from prag_ray.sessions.customers import History
from prag_ray.sessions.ranker import Ranker

WHOLE = 1000  # of a given list, up to which every item is ranked
FEW = 100  # products that pass a filter, up to which all are candidates
COLD = 0.05  # the share of items that a ranker's training treats as new


class Context(NamedTuple):
    """A session or a basket: products from the oldest, with their places in `TYPES`."""

    items: np.ndarray
    types: np.ndarray
    history: History | None = None

    @classmethod
    def of(cls, items: np.ndarray, history: History | None = None) -> "Context":
        return cls(items.astype(np.int64), np.zeros(len(items), np.int8), history)


class Wanted(NamedTuple):
    """`allowed` is a mask of the products, or None for all. If `whole`, each of them is ranked."""

    k: int
    allowed: np.ndarray | None = None
    whole: bool = False


class Slate(NamedTuple):
    items: np.ndarray  # sorted
    features: np.ndarray


class Ranked(NamedTuple):
    """A score for every product, or −∞. `slate` has those that `ranker` gave theirs."""

    scores: Scores
    slate: Slate | None = None
    ranker: Ranker | None = None


def ranked(ranker: Ranker, slate: Slate, base: Scores, wanted: Wanted | None) -> Ranked:
    """The candidates' scores add up to 1. The others follow in the order of `base`, from 0."""
    allowed = wanted.allowed[slate.items] if wanted and wanted.allowed is not None else None
    if allowed is not None and allowed.mean() < 0.5 and len(slate.items) > FEW:
        slate = Slate(slate.items[allowed], slate.features[allowed])
    if not len(slate.items):
        return Ranked(base)
    return Ranked(ahead(slate.items, ranker.chances(slate.features), base), slate, ranker)


def gathered(
    sources: Mapping[str, Scores],
    taken: Mapping[str, int],
    order: Order,
    own: np.ndarray,
    wanted: Wanted | None,
) -> np.ndarray:
    """Each source's best and the `own` items. If a filter leaves few, its best join them.

    The others stay, so that a candidate's features are the same under any filter.
    """
    items = np.unique(
        np.concatenate([own, *(best(sources[s], order, n) for s, n in taken.items())])
    )
    if not wanted or wanted.allowed is None:
        return items
    if not wanted.whole and wanted.allowed[items].sum() >= max(wanted.k, len(items) / 2):
        return items
    if np.count_nonzero(wanted.allowed) <= (WHOLE if wanted.whole else FEW):
        return np.union1d(items, np.flatnonzero(wanted.allowed))
    more = (
        best(sources[s], order, max(n, wanted.k // 2), wanted.allowed) for s, n in taken.items()
    )
    return np.unique(np.concatenate([items, *more]))


def of_sources(scores: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Each source's score, its best, its rank among the candidates, and its share of the best."""
    found: dict[str, Any] = {}
    for name, values in scores.items():
        ordered = np.sort(values)
        found[name], found[f"{name}_top"] = values, (top := ordered[-1])
        found[f"{name}_rank"] = len(values) - ordered.searchsorted(values, "right")
        found[f"{name}_gap"], found[f"{name}_share"] = values - top, values / max(top, 1e-9)
    return found


def as_rows(columns: Mapping[str, Any], names: Sequence[str], rows: int) -> np.ndarray:
    """A feature that is not among the columns is 0."""
    features = np.zeros((len(names), rows), np.float32)
    for place, name in enumerate(names):
        if name in columns:
            features[place] = columns[name]
    return features.T.copy()


def without_some(log: Sessions, items: int, seed: int) -> Sessions:
    """As if some items had yet to be launched, so that a ranker learns what to make of such."""
    return log.only((np.random.default_rng(seed).random(items) >= COLD)[log.items])
