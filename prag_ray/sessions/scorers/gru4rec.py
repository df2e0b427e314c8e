"""A trained GRU4Rec without torch, whose overhead would be most of a session's time."""

import numpy as np
from numba import njit

from prag_ray.sessions.config import GruConfig
from prag_ray.sessions.ranking import best
from prag_ray.sessions.scorers.scorer import Basis

WEIGHTS = "gru4rec.safetensors"
EXACT = 128  # of the best items, whose scores come from the unrounded weights

_BLOCK = 256  # items


class GruScorer:
    def __init__(self, basis: Basis, config: GruConfig) -> None:
        self._unseen = np.flatnonzero(basis.counts == 0)
        weights = (basis.weights / WEIGHTS).read_arrays()
        self.embeddings = np.ascontiguousarray(weights["items"][:, :-1])
        self._biases = weights["items"][:, -1].copy()
        # Reading the table is most of a session's time, so it is first read at a byte a weight.
        self._steps = np.maximum(np.abs(self.embeddings).max(1), np.float32(1e-12)) / 127
        rounded = np.rint(self.embeddings / self._steps[:, None]).astype(np.int8)
        rounded = np.pad(rounded, [(0, -len(rounded) % _BLOCK), (0, 0)])
        self._rounded = rounded.reshape(-1, _BLOCK, rounded.shape[1]).swapaxes(1, 2).copy()
        self._order = np.arange(len(self._biases))
        self._cell = [
            weights[f"cell.{k}_{side}"] for side in ("ih", "hh") for k in ("weight", "bias")
        ]

    def scores(self, session: np.ndarray) -> np.ndarray:
        """Each item's score, before the ELU, which would tie the worst of them."""
        state = _state(self.embeddings[session], *self._cell)
        scores = _product(state, self._rounded)[: len(self._steps)] * self._steps + self._biases
        top = best(scores, self._order, EXACT)
        scores[top] = self.embeddings[top] @ state + self._biases[top]
        scores[self._unseen] = scores.min()
        return scores


fit = GruScorer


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


@njit(cache=True)
def _state(
    inputs: np.ndarray, w_in: np.ndarray, b_in: np.ndarray, w_own: np.ndarray, b_own: np.ndarray
) -> np.ndarray:
    units = inputs.shape[1]
    state = np.zeros(units, np.float32)
    for step in range(len(inputs)):
        new, old = w_in @ inputs[step] + b_in, w_own @ state + b_own
        for i in range(units):
            reset = 1 / (1 + np.exp(-new[i] - old[i]))
            stay = 1 / (1 + np.exp(-new[units + i] - old[units + i]))
            proposal = np.tanh(new[2 * units + i] + reset * old[2 * units + i])
            state[i] = stay * state[i] + (1 - stay) * proposal
    return state
