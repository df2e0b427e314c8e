"""A vector and a bias for each item, which score them all against one vector."""

from collections.abc import Callable

import numpy as np
from numba import njit

from prag_ray.learn.nearest import Nearest
from prag_ray.learn.scores import Scores
from prag_ray.learn.top import top
from prag_ray.sessions.scorers.scorer import Basis

EXACT = 128  # of the best items, whose scores come from the unrounded weights

_BLOCK = 256  # items


class Table:
    """Reading it is most of a session's time. So it is first read at a byte a weight or, where it
    is large, only in part.

    `rows` gives the vectors, each with its bias last. Items without events get the least score.
    """

    def __init__(self, rows: Callable[[], np.ndarray], basis: Basis, name: str) -> None:
        stored, known = basis.index.get(name, lambda: _parted(rows())), basis.counts > 0
        self.vectors, self._biases, self._lengths = (
            stored[part] for part in ("vectors", "biases", "lengths")
        )
        self._nearest = None
        if Nearest.suits(len(known), basis.index, name):
            self._nearest = Nearest(self.vectors, self._biases, known, basis.index, name)
        else:
            self._rounded = basis.index.get(f"{name}-rounded", lambda: _rounded(self.vectors))
            self._places, self._unseen = (
                np.arange(len(known), dtype=np.int32),
                np.flatnonzero(~known),
            )

    def directions(self, items: np.ndarray) -> np.ndarray:
        return self.vectors.take(items, 0) / self._lengths.take(items, 0)

    def scores(self, state: np.ndarray) -> Scores:
        if self._nearest:
            return self._nearest.scores(state)
        scores = _product(state, self._rounded["bytes"])[: len(self._biases)]
        scores *= self._rounded["steps"]
        scores += self._biases
        exact = top(scores, self._places, EXACT)
        scores[exact] = self.vectors[exact] @ state + self._biases[exact]
        scores[self._unseen] = scores.min()
        return scores


def _parted(rows: np.ndarray) -> dict[str, np.ndarray]:
    vectors = np.ascontiguousarray(rows[:, :-1])
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return {"vectors": vectors, "biases": rows[:, -1].copy(), "lengths": lengths}


def _rounded(vectors: np.ndarray) -> dict[str, np.ndarray]:
    steps = np.maximum(np.abs(vectors).max(1), np.float32(1e-12)) / 127
    rounded = np.rint(vectors / steps[:, None]).astype(np.int8)
    blocks = np.pad(rounded, [(0, -len(rounded) % _BLOCK), (0, 0)])
    return {
        "bytes": blocks.reshape(-1, _BLOCK, vectors.shape[1]).swapaxes(1, 2).copy(),
        "steps": steps,
    }


@njit(cache=True, fastmath=True)
def _product(state: np.ndarray, table: np.ndarray) -> np.ndarray:
    """`table` is `[blocks, units, _BLOCK]`, and is read from its start to its end."""
    total, whole = np.zeros((len(table), _BLOCK), np.float32), len(state) // 4 * 4
    for block in range(len(table)):
        sums = total[block]
        for unit in range(0, whole, 4):  # four at once, as storing the sums costs as much as a row
            a, b, c, d = state[unit], state[unit + 1], state[unit + 2], state[unit + 3]
            rows = table[block, unit : unit + 4]
            for item in range(_BLOCK):
                sums[item] += (a * np.float32(rows[0, item]) + b * np.float32(rows[1, item])) + (
                    c * np.float32(rows[2, item]) + d * np.float32(rows[3, item])
                )
        for unit in range(whole, len(state)):
            weight, row = state[unit], table[block, unit]
            for item in range(_BLOCK):
                sums[item] += weight * np.float32(row[item])
    return total.ravel()
