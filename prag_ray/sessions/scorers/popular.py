"""Scores an item by its share of the events."""

import numpy as np

from prag_ray.learn.scores import Scores, in_order
from prag_ray.sessions.scorers.scorer import Basis


class Popular:
    def __init__(self, basis: Basis, config: None) -> None:
        shares = (basis.counts / len(basis.log.items)).astype(np.float32)
        self._shares = in_order(shares, basis.order)

    def scores(self, session: np.ndarray) -> Scores:
        return self._shares


fit = Popular
