"""SKNN with more weight on recent clicks, on new sessions, and on items near a match."""

import numpy as np

from prag_ray.learn.scores import Scores, given
from prag_ray.sessions.config import NeighboursConfig
from prag_ray.sessions.scorers.scorer import Basis


class Wknn:
    def __init__(self, basis: Basis, config: NeighboursConfig) -> None:
        self._items, self._neighbours, self._config = len(basis.counts), basis.neighbours, config

    def scores(self, session: np.ndarray) -> Scores:
        return given(*self._neighbours.wknn(session, self._config), self._items)


fit = Wknn
