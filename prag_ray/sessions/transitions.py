"""How often items follow one another, or come close together, in a log."""

import numpy as np
from numba import njit
from scipy import sparse

from prag_ray.data.events.sessions import Sessions

WINDOW = 10


class Transitions:
    """`after[i, j]` counts the steps from i to j, and `before` is its transpose.

    `near[i, j]` adds 1/distance for each time that two different items lie within `WINDOW` steps.
    """

    def __init__(self, log: Sessions, items: int) -> None:
        owners = log.owners()

        def apart(steps: int) -> sparse.csr_matrix:
            same = np.flatnonzero(owners[steps:] == owners[:-steps])
            pairs = log.items[same], log.items[same + steps]
            return sparse.csr_matrix((np.ones(len(same), np.float32), pairs), (items, items))

        self.after = apart(1)
        self.before = self.after.T.tocsr()
        forward = sum((apart(steps) / steps for steps in range(2, WINDOW + 1)), self.after)
        both = forward + forward.T
        self.near = (both - sparse.diags(both.diagonal())).tocsr().astype(np.float32)
        self.leaving = np.asarray(self.after.sum(1)).ravel()
        self.inverse_degree = 1 / np.maximum(np.asarray(self.near.sum(1)).ravel(), 1)


def spread(matrix: sparse.csr_matrix, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted sum of some rows, as a dense vector."""
    total = np.zeros(matrix.shape[1], np.float32)
    _add(matrix.indptr, matrix.indices, matrix.data, rows, weights.astype(np.float32), total)
    return total


@njit(cache=True)
def _add(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    total: np.ndarray,
) -> None:
    for i, row in enumerate(rows):
        for place in range(starts[row], starts[row + 1]):
            total[columns[place]] += weights[i] * values[place]
