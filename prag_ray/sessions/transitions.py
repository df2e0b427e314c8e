"""How often items follow one another, or come close together, in a log."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from prag_ray.data.events.sessions import Sessions
from prag_ray.learn.index import IN_MEMORY, Index
from prag_ray.learn.scores import is_large
from prag_ray.learn.sparse import strongest

WINDOW = 10
LINKS = 500  # that an item of a large catalogue keeps, in each graph
WORTH = np.array([1, 2, 3], np.float32)  # of each of `TYPES`


class Transitions:
    """`after[i, j]` counts the steps from i to j, and `before` is its transpose.

    `near[i, j]` adds 1/distance for each time that two different items lie within `WINDOW` steps.
    A step to a cart or a purchase counts as several.
    """

    def __init__(self, log: Sessions, items: int, index: Index = IN_MEMORY) -> None:
        found = index.get("transitions", partial(_counted, log, items))
        self.after, self.before, self.near = found["after"], found["before"], found["near"]
        self.leaving, self.inverse_degree = found["leaving"], found["inverse_degree"]


def _counted(log: Sessions, items: int) -> dict[str, Any]:
    owners = log.owners()

    def apart(steps: int) -> sparse.csr_matrix:
        same = np.flatnonzero(owners[steps:] == owners[:-steps])
        pairs = log.items[same], log.items[same + steps]
        return sparse.csr_matrix((WORTH[log.types[same + steps]], pairs), (items, items))

    after = apart(1)
    near = sum((apart(steps) / steps for steps in range(2, WINDOW + 1)), after).astype(np.float32)
    near = near + near.T
    near = (near - sparse.diags(near.diagonal())).tocsr()
    graphs = {"after": after, "before": after.T.tocsr(), "near": near}
    for name, graph in graphs.items():
        graph.sort_indices()
        graphs[name] = strongest(graph, LINKS) if is_large(items) else graph
    return graphs | {
        "leaving": np.asarray(after.sum(1)).ravel(),
        "inverse_degree": 1 / np.maximum(np.asarray(near.sum(1)).ravel(), 1),
    }
