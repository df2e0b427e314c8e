"""What a scorer does, and what it is fitted on.

A scorer is a module of this package with `fit(basis, config)`, named in `config.SCORERS`. It gets
the section of the settings that has its name, or None.
"""

from functools import cached_property, lru_cache, partial
from typing import NamedTuple, Protocol

import numpy as np

from prag_ray.data.events.sessions import Sessions
from prag_ray.data.storage.location import Location
from prag_ray.learn.index import IN_MEMORY, Index
from prag_ray.learn.scores import Order, Scores
from prag_ray.sessions.scorers.neighbours import Neighbours


class Scorer(Protocol):
    def scores(self, session: np.ndarray) -> Scores:
        """A finite float32 for every item. `session` has one item or more, from the oldest."""


class Range(NamedTuple):
    """Of all products, which the log's items begin."""

    order: Order  # by popularity
    seen: np.ndarray  # whether each has an event
    new: np.ndarray


class Basis:
    """The sessions to learn from, and the folder of the weights that were trained on them.

    A scorer keeps in `index` what takes long to work out from these.
    """

    def __init__(
        self, log: Sessions, items: int, weights: Location, index: Index = IN_MEMORY
    ) -> None:
        self.log, self.weights, self.index = log, weights, index
        counted = index.get("counts", lambda: {"counts": np.bincount(log.items, minlength=items)})
        self.counts: np.ndarray = counted["counts"]
        self.range = lru_cache(maxsize=4)(partial(_range, self.counts))
        self.order = self.range(items).order

    @cached_property
    def neighbours(self) -> Neighbours:
        return Neighbours(self.log, len(self.counts), self.index)


def _range(counts: np.ndarray, products: int) -> Range:
    counts = np.pad(counts, (0, products - len(counts)))
    return Range(Order(counts), counts > 0, counts == 0)
