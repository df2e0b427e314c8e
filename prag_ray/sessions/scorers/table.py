"""A vector and a bias for each item, which score them all against one vector."""

import numpy as np
from numba import njit

from prag_ray.sessions.ranking import best

EXACT = 128  # of the best items, whose scores come from the unrounded weights

_BLOCK = 256  # items


class Table:
    """Reading it is most of a session's time, so it is first read at a byte a weight.

    `rows` end with their biases. Items without `counts` get the least score.
    """

    def __init__(self, rows: np.ndarray, counts: np.ndarray) -> None:
        self.vectors, self._biases = np.ascontiguousarray(rows[:, :-1]), rows[:, -1].copy()
        self._steps = np.maximum(np.abs(self.vectors).max(1), np.float32(1e-12)) / 127
        rounded = np.rint(self.vectors / self._steps[:, None]).astype(np.int8)
        rounded = np.pad(rounded, [(0, -len(rounded) % _BLOCK), (0, 0)])
        self._rounded = rounded.reshape(-1, _BLOCK, rounded.shape[1]).swapaxes(1, 2).copy()
        self._order, self._unseen = np.arange(len(rows)), np.flatnonzero(counts == 0)

    def scores(self, state: np.ndarray) -> np.ndarray:
        scores = _product(state, self._rounded)[: len(self._steps)] * self._steps + self._biases
        top = best(scores, self._order, EXACT)
        scores[top] = self.vectors[top] @ state + self._biases[top]
        scores[self._unseen] = scores.min()
        return scores


@njit(cache=True, fastmath=True)
def _product(state: np.ndarray, table: np.ndarray) -> np.ndarray:
    """`table` is `[blocks, units, _BLOCK]`, and is read from its start to its end."""
    total = np.zeros((len(table), _BLOCK), np.float32)
    for block in range(len(table)):
        sums = total[block]
        for unit in range(len(state)):
            weight, row = state[unit], table[block, unit]
            for item in range(_BLOCK):
                sums[item] += weight * np.float32(row[item])
    return total.ravel()
