"""SKNN: an item scores the summed cosine of the nearest sessions that hold it."""

import numpy as np

from prag_ray.sessions.config import NeighboursConfig
from prag_ray.sessions.scorers.scorer import Basis


class Sknn:
    def __init__(self, basis: Basis, config: NeighboursConfig) -> None:
        self._basis, self._neighbours, self._config = basis, basis.neighbours, config

    def scores(self, session: np.ndarray) -> np.ndarray:
        return self._basis.dense(*self._neighbours.sknn(session, self._config))


fit = Sknn
