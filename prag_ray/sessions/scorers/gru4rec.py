"""A trained GRU4Rec without torch, whose overhead would be most of a session's time."""

import numpy as np
from numba import njit

from prag_ray.data.storage.mapped import map_arrays
from prag_ray.learn.scores import Scores
from prag_ray.sessions.config import GruConfig
from prag_ray.sessions.scorers.scorer import Basis
from prag_ray.sessions.scorers.table import Table

WEIGHTS = "gru4rec.safetensors"


class GruScorer:
    def __init__(self, basis: Basis, config: GruConfig) -> None:
        weights = map_arrays(basis.weights / WEIGHTS)
        self.table = Table(lambda: weights["items"], basis, "gru4rec")
        self._cell = [
            weights[f"cell.{k}_{side}"] for side in ("ih", "hh") for k in ("weight", "bias")
        ]

    def scores(self, session: np.ndarray) -> Scores:
        """Each item's score, before the ELU, which would tie the worst of them."""
        return self.table.scores(_state(self.table.vectors[session], *self._cell))


fit = GruScorer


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
