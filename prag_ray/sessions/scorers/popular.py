"""Scores an item by its share of the events."""

import numpy as np

from prag_ray.sessions.scorers.scorer import Basis


class Popular:
    def __init__(self, basis: Basis, config: None) -> None:
        self._shares = (basis.counts / len(basis.log.items)).astype(np.float32)

    def scores(self, session: np.ndarray) -> np.ndarray:
        return self._shares


fit = Popular
