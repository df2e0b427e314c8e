"""How near a query, and what it retrieves, comes to the held-out review."""

import numpy as np

TOP = 5
DAMPINGS = (0.5, 1, 2, 3, 5, 8, 12, 20, 40)


def squared_distance(queries: np.ndarray, truths: np.ndarray) -> np.ndarray:
    return np.square(queries - truths).sum(-1)


def shrunken(
    means: np.ndarray, counts: np.ndarray, centre: np.ndarray, damping: float
) -> np.ndarray:
    """(n · mean + damping · centre) / (n + damping) for each row of `means`."""
    return centre + (means - centre) * (counts / (counts + damping))[:, None]


def relevance(queries: np.ndarray, pool: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """For each query, the mean cosine of its top passages to their nearest held-out sentence."""
    top = np.argsort(-(queries @ pool.T), axis=1, kind="stable")[:, :TOP]
    return (pool[top] @ held_out.T).max(-1).mean(1)
