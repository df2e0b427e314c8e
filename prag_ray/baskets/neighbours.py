"""What the nearest baskets hold. They are often the same customer's, even if nobody is named."""

import numpy as np
from scipy import sparse

from prag_ray.learn.scores import Order, Scores, best
from prag_ray.learn.sparse import spread

#: Each source's number of neighbours, and the power to which their cosines are raised.
NEAREST = {"near": (150, 2), "twin": (10, 4)}


class Neighbours:
    """Rare items say more of a basket, and a newer basket counts for more."""

    def __init__(self, baskets: sparse.csr_matrix) -> None:
        count, items = baskets.shape
        self._rarity = np.log((count + 1) / (np.bincount(baskets.indices, minlength=items) + 1))
        lengths = np.sqrt(baskets @ self._rarity**2) + 1e-6
        weights = (0.7 + 0.3 * np.linspace(0, 1, count)) / lengths
        self._baskets, self._order = baskets, Order(np.arange(count))
        self._postings = (sparse.diags(weights) @ baskets).T.tocsr().astype(np.float32)

    def scores(self, items: np.ndarray, weights: np.ndarray, size: int) -> dict[str, Scores]:
        logged = items < len(self._rarity)
        query = self._rarity[items[logged]] * weights[logged]
        query *= self._rarity[items[logged]] / (np.linalg.norm(query) + 1e-9)
        cosines = spread(self._postings, items[logged], query)
        top = best(cosines, self._order, max(count for count, _ in NEAREST.values()))
        return {
            name: spread(self._baskets, top[:count], cosines[top[:count]] ** power, size)
            for name, (count, power) in NEAREST.items()
        }
