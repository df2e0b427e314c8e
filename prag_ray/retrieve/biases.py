"""Damped user and item biases: the β terms of PRAG §4.5, and the baseline for its ratings."""

import numpy as np

from prag_ray.data.reviews.corpus import Corpus

DAMPING = 10


class Biases:
    """μ + β_u + β_i, with β_i = Σ(r − μ) / (n_i + 10) and β_u = Σ(r − μ − β_i) / (n_u + 10).

    An unknown user or item has the bias 0.
    """

    def __init__(self, corpus: Corpus, visible: np.ndarray) -> None:
        users, items = corpus.user[visible], corpus.item[visible]
        self.mean = float(corpus.rating[visible].mean())
        residuals = corpus.rating[visible] - self.mean
        self._items = _damped(items, residuals, corpus.item.max() + 1)
        self._users = _damped(users, residuals - self._items[items], corpus.user.max() + 1)

    def predict(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return self.mean + self._users[users] + self._items[items]


def _damped(codes: np.ndarray, residuals: np.ndarray, size: int) -> np.ndarray:
    """One more than `size` biases: the last is 0, and the code −1 reads it."""
    counts = np.bincount(codes, minlength=size + 1)
    return np.bincount(codes, residuals, size + 1) / (counts + DAMPING)
