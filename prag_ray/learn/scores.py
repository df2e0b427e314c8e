"""A score for every item: an array or, where the catalogue is large, a `Lazy` that acts as one."""

from collections.abc import Callable
from copy import copy
from typing import Any, TypeAlias

import numpy as np
from numba import njit

from prag_ray.learn.top import highest, top

LARGE = 100_000  # items, above which no request reads them all
FEW = 1000  # items that pass a filter, up to which each is scored
DEEP = 128  # of each term's best, among which a sum's are sought
MISSED = 10**6  # the rank of a target that no list can have

Mask: TypeAlias = np.ndarray | None  # of the items that may be listed. None allows all


def is_large(items: int) -> bool:
    return items > LARGE


class Order:
    """All items from the greatest value. It parts equal scores, and fills a short list."""

    def __init__(self, values: np.ndarray) -> None:
        self._first = np.argsort(-values, kind="stable").astype(np.int32)
        self.places = np.empty(len(values), np.int32)
        self.places[self._first] = np.arange(len(values))

    def __len__(self) -> int:
        return len(self.places)

    def head(self, count: int, mask: Mask) -> np.ndarray:
        read = count
        while len(found := passing(self._first[:read], mask)) < count and read < len(self):
            read *= 8
        return found[:count].astype(np.int64)


class Lazy:
    """`at` scores some items. `leading` names those among which the best `count` of a mask are.

    The items that it cannot name score about `rest`. Factors are positive.
    """

    __array_ufunc__ = None  # so that an array leaves arithmetic to this

    def __init__(
        self,
        size: int,
        at: Callable[[np.ndarray], np.ndarray],
        leading: Callable[[int, Mask], np.ndarray],
        rest: Any = 0,
    ) -> None:
        self._size, self.at, self.leading, self.rest = size, at, leading, np.float32(rest)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, items: np.ndarray) -> np.ndarray:
        return self.at(items)

    def __setitem__(self, items: np.ndarray, values: Any) -> None:
        at, leading, size = self.at, self.leading, len(self)
        values = np.full(len(items), values, np.float32)
        self.at = lambda asked: _overlaid(at(asked), asked, items, values, size)
        self.leading = lambda n, mask: np.append(
            passing(items, mask), leading(n + len(items), mask)
        )

    def __add__(self, other: Any) -> "Lazy":
        at, leading = self.at, self.leading
        if not isinstance(other, Lazy | np.ndarray):
            return Lazy(len(self), lambda i: at(i) + other, leading, self.rest + other)
        term = lazy(other).copy()

        def of_both(count: int, mask: Mask) -> np.ndarray:
            return np.append(leading(max(count, DEEP), mask), term.leading(max(count, DEEP), mask))

        return Lazy(len(self), lambda i: at(i) + term[i], of_both, self.rest + term.rest)

    def __mul__(self, other: Any) -> "Lazy":
        at = self.at
        if isinstance(other, Lazy | np.ndarray):
            return Lazy(len(self), lambda items: at(items) * other[items], self.leading)
        return Lazy(len(self), lambda items: at(items) * other, self.leading, self.rest * other)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, number: Any) -> "Lazy":
        return self + -number

    def __truediv__(self, number: Any) -> "Lazy":
        return self * (1 / number)

    def copy(self) -> "Lazy":
        return copy(self)

    def max(self) -> np.float32:
        return self[self.leading(1, None)].max(initial=self.rest)

    def min(self) -> np.float32:
        return self.rest


Scores: TypeAlias = np.ndarray | Lazy


def passing(items: np.ndarray, mask: Mask) -> np.ndarray:
    return items if mask is None else items[mask[items]]


def lazy(scores: Scores) -> Lazy:
    if isinstance(scores, Lazy):
        return scores
    return Lazy(len(scores), scores.take, _Listed(np.arange(len(scores)), scores), scores.min())


def given(items: np.ndarray, values: np.ndarray, size: int) -> Scores:
    """With 0 for every other item. The items are distinct."""
    if is_large(size):
        return Lazy(
            size,
            lambda asked: _overlaid(np.zeros(len(asked), np.float32), asked, items, values, size),
            _Listed(items, values),
        )
    every = np.zeros(size, np.float32)
    every[items] = values
    return every


def in_order(values: np.ndarray, order: Order) -> Scores:
    """Of values by which `order` is sorted, as a copy."""
    return Lazy(len(values), values.take, order.head) if is_large(len(values)) else values.copy()


def padded(scores: Scores, size: int) -> Scores:
    """The further items get the least score."""
    if (own := len(scores)) == size:
        return scores
    least = scores.min()
    if not is_large(size) and isinstance(scores, np.ndarray):
        return np.append(scores, np.full(size - own, least, scores.dtype))

    def at(items: np.ndarray) -> np.ndarray:
        return np.where(items < own, scores[np.minimum(items, own - 1)], least)

    return Lazy(size, at, lazy(scores).leading, least)


def among(scores: Scores, chosen: np.ndarray, others: float) -> Scores:
    """The items outside that mask get `others`."""
    if isinstance(scores, np.ndarray):
        return np.where(chosen, scores, np.float32(others))
    at, leading = scores.at, scores.leading
    return Lazy(
        len(scores),
        lambda items: np.where(chosen[items], at(items), np.float32(others)),
        lambda count, mask: leading(
            count, chosen if mask is None else chosen & mask[: len(chosen)]
        ),
    )


def ahead(items: np.ndarray, values: np.ndarray, others: Scores) -> Scores:
    """Those items get their positive values. The `others` follow in their own order, from 0."""
    scores = others - others.max()
    scores[items] = values
    if isinstance(scores, Lazy):
        leading = scores.leading
        scores.leading = lambda n, mask: (
            found if len(found := passing(items, mask)) >= n else leading(n, mask)
        )
    return scores


def best(scores: Scores, order: Order, count: int, mask: Mask = None) -> np.ndarray:
    """The `count` items of the highest scores, from the first. −∞ is never listed."""
    if isinstance(scores, np.ndarray):
        allowed = scores if mask is None else np.where(mask[: len(scores)], scores, -np.inf)
        return top(allowed, order.places, count)
    if mask is not None and np.count_nonzero(mask) <= FEW:
        values = scores[pool := np.flatnonzero(mask[: len(scores)])]
    else:
        values = scores[pool := np.unique(scores.leading(count, mask))]
        if np.count_nonzero(values > scores.rest) < count:
            pool = np.union1d(pool, order.head(count + len(pool), mask))
            values = scores[pool := pool[pool < len(scores)]]
    return pool[top(values, order.places[pool], count)]


def rank_of(scores: Scores, target: int) -> int:
    """From 1. The target comes after every item that it ties with."""
    return ranks_of(scores, target, np.zeros(0, int))[0]


def ranks_of(scores: Scores, target: int, others: np.ndarray) -> tuple[int, int]:
    """Its rank, and that once some `others` are left out, of which a `Lazy` may have missed any."""
    if isinstance(scores, np.ndarray):
        rank = int(np.count_nonzero(scores >= scores[target]))
        return rank, rank - int(np.count_nonzero(scores[others] >= scores[target]))
    values = scores[pool := np.unique(scores.leading(DEEP, None))]
    if not ((own := values[pool == target]) > scores.rest).any():
        return MISSED, MISSED
    before = pool[values >= own]
    return len(before), len(before) - int(np.count_nonzero(before[:, None] == others))


def slots(size: int) -> np.ndarray:
    """Scratch for a kernel, which leaves it as it finds it: −1 for each item."""
    if len(_SLOTS[0]) < size:
        _SLOTS[0] = np.full(size, -1, np.int32)
    return _SLOTS[0]


_SLOTS = [np.zeros(0, np.int32)]  # threads can share it, as no kernel lets go of the GIL


class _Listed:
    """`leading` for some items' values. It keeps all that tie with the last."""

    def __init__(self, items: np.ndarray, values: np.ndarray) -> None:
        self._items, self._values = items, values

    def __call__(self, count: int, mask: Mask) -> np.ndarray:
        items, values = self._items, self._values
        if mask is not None:
            items, values = items[kept := mask[items]], values[kept]
        return items[values >= highest(values, count)] if len(items) > count > 0 else items


def _overlaid(
    found: np.ndarray, asked: np.ndarray, items: np.ndarray, values: np.ndarray, size: int
) -> np.ndarray:
    places = _places(items, asked, slots(size))
    found[places >= 0] = values[places[places >= 0]]
    return found


@njit(cache=True)
def _places(items: np.ndarray, asked: np.ndarray, slots: np.ndarray) -> np.ndarray:
    for place, item in enumerate(items):
        slots[item] = place
    places = slots[asked]
    for item in items:
        slots[item] = -1
    return places
