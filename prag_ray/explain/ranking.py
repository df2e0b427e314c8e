"""An item's best points for one query. Most vectors are read at a byte a unit, or not at all."""

import numpy as np
from numba import njit

from prag_ray.evidence.points import Rounded

LONGEST = 1.01  # of a point's vector, which is a rounded unit one
LAST = 1e3  # far more than any score


@njit(inline="always", fastmath=True)
def _dot(table: np.ndarray, row: int, vector: np.ndarray) -> np.float32:
    total = np.float32(0)
    for unit in range(len(vector)):
        total += np.float32(table[row, unit]) * vector[unit]
    return total


@njit(cache=True, fastmath=True)
def best_points(
    vectors: np.ndarray,
    rounded: Rounded,
    among: np.ndarray,
    bases: np.ndarray,
    lone: np.ndarray,
    direction: np.ndarray,
    most: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The points, and their scores `bases + vectors @ direction`. `lone` ones come last.

    `bases` and `lone` follow `among`, which is quickest with the likeliest first.
    """
    most, found = min(most, len(among)), 0
    points, keys, scores = np.zeros(most, np.int64), np.zeros(most), np.zeros(most)
    length = np.sqrt(np.sum(direction * direction))
    for n, point in enumerate(among):
        if found == most:
            needed = keys[-1] - bases[n] + LAST * lone[n]
            if needed > LONGEST * length:
                continue
            if (
                needed
                > rounded.step * _dot(rounded.units, point, direction) + rounded.error * length
            ):
                continue
        score, place = bases[n] + _dot(vectors, point, direction), found
        key = score - LAST * lone[n]
        while place and (key, points[place - 1]) > (keys[place - 1], point):
            if place < most:
                points[place], keys[place] = points[place - 1], keys[place - 1]
                scores[place] = scores[place - 1]
            place -= 1
        if place < most:
            points[place], keys[place], scores[place] = point, key, score
        found = min(found + 1, most)
    return points, scores
