"""What a scorer does, and what it is fitted on.

A scorer is a module of this package with `fit(basis, config)`, named in `config.SCORERS`. It gets
the section of the settings that has its name, or None.
"""

from functools import cached_property
from typing import Protocol

import numpy as np

from prag_ray.data.events.sessions import Sessions
from prag_ray.data.storage.location import Location
from prag_ray.sessions.scorers.neighbours import Neighbours


class Scorer(Protocol):
    def scores(self, session: np.ndarray) -> np.ndarray:
        """A finite float32 for every item. `session` has one item or more, from the oldest."""


class Basis:
    """The sessions to learn from, and the folder of the weights that were trained on them."""

    def __init__(self, log: Sessions, items: int, weights: Location) -> None:
        self.log, self.weights = log, weights
        self.counts = np.bincount(log.items, minlength=items)
        #: Each item's place by popularity, which orders items of equal score.
        self.order = np.argsort(np.argsort(-self.counts, kind="stable"))

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.log, len(self.counts))

    def dense(self, items: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """With 0 for every other item."""
        every = np.zeros(len(self.counts), np.float32)
        every[items] = scores
        return every
