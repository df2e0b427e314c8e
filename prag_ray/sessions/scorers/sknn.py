"""SKNN: an item scores the summed cosine of the nearest sessions that hold it."""

import numpy as np

from prag_ray.learn.scores import Scores, given
from prag_ray.sessions.config import NeighboursConfig
from prag_ray.sessions.scorers.scorer import Basis


class Sknn:
    def __init__(self, basis: Basis, config: NeighboursConfig) -> None:
        self._items, self._neighbours, self._config = len(basis.counts), basis.neighbours, config

    def scores(self, session: np.ndarray) -> Scores:
        return given(*self._neighbours.sknn(session, self._config), self._items)


fit = Sknn
