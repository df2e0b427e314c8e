"""Marginalisation (PRAG §5.1): takes what everyone would say out of a query."""

from functools import lru_cache

import numpy as np

from prag_ray.retrieve.config import MarginalConfig
from prag_ray.retrieve.retriever import Retriever
from prag_ray.retrieve.strength import personalise


def draw(known: np.ndarray, config: MarginalConfig, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(known)[: config.samples]


class Marginal:
    """The mean query over a seeded sample of users or, if Q is tied to the item, of items."""

    def __init__(
        self,
        retriever: Retriever,
        config: MarginalConfig,
        seed: int,
        sample: np.ndarray | None = None,
        strength: float = 1,
    ) -> None:
        self.strength = strength
        self.retriever, self._config = retriever, config
        self._over_users = retriever.config.tie == "user"
        lists = retriever.histories.users if self._over_users else retriever.histories.items
        self.sample = draw(np.flatnonzero(lists.counts), config, seed) if sample is None else sample
        self._mean = lru_cache(maxsize=16384)(self._compute)

    def means(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """A mean for each pair. With histories swapped, the pairs of an item (or user) share it."""
        if self._config.swap == "histories":
            anyone = np.zeros_like(users)
            users, items = (anyone, items) if self._over_users else (users, anyone)
        return np.array([self._mean(*pair) for pair in zip(users, items, strict=True)])

    def queries(
        self, users: np.ndarray, items: np.ndarray, strength: float | None = None
    ) -> np.ndarray:
        """Each pair's personal query, at the chosen strength or at another."""
        share = self.strength if strength is None else strength
        return personalise(
            self.retriever.predict(users, items).queries, self.means(users, items), share
        )

    def _compute(self, user: int, item: int) -> np.ndarray:
        users, items = np.full_like(self.sample, user), np.full_like(self.sample, item)
        swapped = (self.sample, items) if self._over_users else (users, self.sample)
        if self._config.swap == "histories":
            return self.retriever.predict(*swapped).queries.mean(0)
        return self.retriever.predict(users, items, ids=swapped).queries.mean(0)
