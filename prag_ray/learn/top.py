"""The highest of many values, without sorting them."""

import numpy as np
from numba import njit

_GROUP = 64


@njit(cache=True)
def top(scores: np.ndarray, order: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` highest scores. Of equal ones, the least `order` comes first."""
    kept = np.empty(min(count, len(scores)), np.int64)
    if not len(kept):
        return kept
    # Each group has a score as high as its top, so the groups with lower tops can be skipped.
    tops, size, floor = _tops(scores), 0, -np.inf
    if len(tops) > count:
        floor = highest(tops, count)
    for group in np.flatnonzero(tops >= floor):
        for new in range(group, len(scores), len(tops)):
            score = scores[new]
            if score < floor or score == -np.inf:
                continue
            if size < len(kept):
                size += 1
            elif score == floor and order[new] > order[kept[-1]]:
                continue
            place = size - 1
            while place and (scores[kept[place - 1]], -order[kept[place - 1]]) < (
                score,
                -order[new],
            ):
                kept[place] = kept[place - 1]
                place -= 1
            kept[place] = new
            if size == len(kept):
                floor = scores[kept[-1]]
    return kept[:size]


@njit(cache=True)
def highest(values: np.ndarray, nth: int) -> float:
    """The nth highest value. Unlike `np.partition`, it has no branch to mispredict on each one."""
    left, size = values.copy(), len(values)
    while True:
        pivot, above, equal = left[size // 2], 0, 0
        for i in range(size):
            above += left[i] > pivot
            equal += left[i] == pivot
        if above < nth <= above + equal or not equal:
            return pivot
        upper, kept = nth <= above, 0
        for i in range(size):
            left[kept] = value = left[i]
            kept += (value > pivot) if upper else (value < pivot)
        size, nth = kept, nth if upper else nth - above - equal


@njit(cache=True)
def _tops(scores: np.ndarray) -> np.ndarray:
    """Of groups that take every nth score, as their maxima are found side by side."""
    tops = scores[: max(_GROUP, len(scores) // _GROUP)].copy()
    for start in range(len(tops), len(scores), len(tops)):
        some = scores[start : start + len(tops)]
        for group in range(len(some)):
            tops[group] = some[group] if some[group] > tops[group] else tops[group]
    return tops


@njit(cache=True)
def first_highest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` highest, in their order. The first of equal ones are kept."""
    if len(values) <= count:
        return np.arange(len(values))
    floor = highest(values, count)
    kept, size, ties = np.empty(count, np.int64), 0, count
    for value in values:
        ties -= value > floor
    for place, value in enumerate(values):
        if value > floor or (value == floor and ties > 0):
            ties -= value == floor
            kept[size] = place
            size += 1
    return kept
