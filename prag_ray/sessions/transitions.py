"""How often items follow one another, or come close together, in a log."""

import numpy as np
from scipy import sparse

from prag_ray.data.events.sessions import Sessions

WINDOW = 10
WORTH = np.array([1, 2, 3], np.float32)  # of each of `TYPES`


class Transitions:
    """`after[i, j]` counts the steps from i to j, and `before` is its transpose.

    `near[i, j]` adds 1/distance for each time that two different items lie within `WINDOW` steps.
    A step to a cart or a purchase counts as several.
    """

    def __init__(self, log: Sessions, items: int) -> None:
        owners = log.owners()

        def apart(steps: int) -> sparse.csr_matrix:
            same = np.flatnonzero(owners[steps:] == owners[:-steps])
            pairs = log.items[same], log.items[same + steps]
            return sparse.csr_matrix((WORTH[log.types[same + steps]], pairs), (items, items))

        self.after = apart(1)
        self.before = self.after.T.tocsr()
        forward = sum((apart(steps) / steps for steps in range(2, WINDOW + 1)), self.after)
        both = forward + forward.T
        self.near = (both - sparse.diags(both.diagonal())).tocsr().astype(np.float32)
        for matrix in (self.after, self.before, self.near):
            matrix.sort_indices()
        self.leaving = np.asarray(self.after.sum(1)).ravel()
        self.inverse_degree = 1 / np.maximum(np.asarray(self.near.sum(1)).ravel(), 1)
