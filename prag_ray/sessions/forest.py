"""LightGBM's trees as flat arrays, which score one slate in a fraction of its own time."""

from typing import Any

import numpy as np
from numba import njit


class Forest:
    """From `Booster.dump_model()`, for features that are never missing.

    A split's children are neighbours, and a leaf is its own child, so a walk has no branch.
    """

    def __init__(self, model: dict[str, Any]) -> None:
        nodes = [tree["tree_structure"] for tree in model["tree_info"]]
        self._trees, rows = len(nodes), []
        for number, node in enumerate(nodes):
            if "leaf_value" in node:
                rows.append((0, number, np.inf, node["leaf_value"]))
            else:
                rows.append(
                    (node["split_feature"], len(nodes), node["threshold"], node["internal_value"])
                )
                nodes += [node["left_child"], node["right_child"]]
        columns = list(zip(*rows, strict=True))
        self._nodes = (*np.array(columns[:2], np.uint32), *np.array(columns[2:]))

    def scores(self, features: np.ndarray) -> np.ndarray:
        return _walk(features, self._trees, *self._nodes)

    def credits(self, features: np.ndarray) -> np.ndarray:
        """Each split's change of the expected score goes to its feature (Saabas, 2014)."""
        return _credits(features, self._trees, *self._nodes)


@njit(cache=True)
def _walk(
    features: np.ndarray,
    trees: int,
    columns: np.ndarray,
    lefts: np.ndarray,
    thresholds: np.ndarray,
    values: np.ndarray,
) -> np.ndarray:
    """All rows go down a tree together, a level at a time."""
    totals, at = np.zeros(len(features)), np.empty(len(features), np.uint32)
    for tree in range(trees):
        at[:], moved = tree, True
        while moved:
            moved = False
            for row in range(len(features)):
                node = at[row]
                at[row] = lefts[node] + np.uint32(features[row, columns[node]] > thresholds[node])
                moved |= at[row] != node
        for row in range(len(features)):
            totals[row] += values[at[row]]
    return totals


@njit(cache=True)
def _credits(
    features: np.ndarray,
    trees: int,
    columns: np.ndarray,
    lefts: np.ndarray,
    thresholds: np.ndarray,
    values: np.ndarray,
) -> np.ndarray:
    credits = np.zeros(features.shape)
    for row in range(len(features)):
        for tree in range(trees):
            node = np.uint32(tree)
            while lefts[node] != node:
                child = lefts[node] + np.uint32(features[row, columns[node]] > thresholds[node])
                credits[row, columns[node]] += values[child] - values[node]
                node = np.uint32(child)
    return credits
