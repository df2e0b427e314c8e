"""LightGBM's trees as flat arrays, which score one slate in a fraction of its own time."""

from typing import Any

import numpy as np
from numba import njit

_LANES = 32  # rows, to a multiple of which a slate is padded so that every loop is vectorised


class Forest:
    """From `Booster.dump_model()`, for features that are never missing.

    A tree's leaves are bits, from the left. Each split that sends a row right clears those to its
    left, and the first that remains is the row's (Lucchese et al., 2015). So nothing branches.
    """

    def __init__(self, model: dict[str, Any]) -> None:
        nodes = [tree["tree_structure"] for tree in model["tree_info"]]
        self._trees, rows = len(nodes), []
        most = max(tree["num_leaves"] for tree in model["tree_info"])
        self._bits = _as_bits(nodes, most) if most <= 64 else None
        for number, node in enumerate(nodes):  # a split's children are neighbours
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
        if self._bits is None:
            return self.credits(features).sum(1) + self._nodes[-1][: self._trees].sum()
        columns = np.zeros((features.shape[1], -(-len(features) // _LANES) * _LANES), np.float32)
        columns[:, : len(features)] = features.T
        return _summed(columns, len(features), *self._bits)

    def credits(self, features: np.ndarray) -> np.ndarray:
        """Each split's change of the expected score goes to its feature (Saabas, 2014)."""
        return _credits(features, self._trees, *self._nodes)


def _as_bits(roots: list[dict[str, Any]], most: int) -> tuple[np.ndarray, ...]:
    """For each tree and split: the feature, the threshold, and the leaves that it clears."""
    shape = len(roots), most
    features, cleared = np.zeros(shape, np.uint32), np.zeros(shape, "u4" if most <= 32 else "u8")
    exact, leaves = np.zeros(shape), np.zeros(shape)

    def placed(node: dict[str, Any], tree: int, first: int) -> int:
        """Returns the number of the leaf after its last."""
        if "leaf_value" in node:
            leaves[tree, first] = node["leaf_value"]
            return first + 1
        split = tree, (middle := placed(node["left_child"], tree, first))
        features[split], exact[split] = node["split_feature"], node["threshold"]
        cleared[split] = 2**middle - 2**first
        return placed(node["right_child"], tree, middle)

    for tree, root in enumerate(roots):
        placed(root, tree, 0)
    near = exact.clip(np.finfo("f").min, np.finfo("f").max).astype(np.float32)
    return features, np.where(near > exact, np.nextafter(near, -np.inf), near), cleared, leaves


@njit(cache=True)
def _summed(
    columns: np.ndarray,
    rows: int,
    features: np.ndarray,
    thresholds: np.ndarray,
    cleared: np.ndarray,
    leaves: np.ndarray,
) -> np.ndarray:
    totals, gone = np.zeros(rows), np.empty(columns.shape[1], cleared.dtype)
    for tree in range(len(leaves)):
        gone[:] = 0
        for split in range(1, leaves.shape[1]):
            feature, threshold = features[tree, split], thresholds[tree, split]
            bits = cleared[tree, split]
            for row in range(len(gone)):
                gone[row] |= bits * (columns[feature, row] > threshold)
        for row in range(rows):
            first = ~np.uint64(gone[row]) & (np.uint64(gone[row]) + np.uint64(1))
            totals[row] += leaves[tree, (np.float32(first).view(np.int32) >> 23) - 127]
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
