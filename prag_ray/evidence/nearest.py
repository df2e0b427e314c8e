"""Finds the leads that are near each of very many passages."""

from typing import Any

import numpy as np

PROBED = 0.25  # of the index's cells


class Nearest:
    """A faiss index of unit vectors in about √n cells."""

    def __init__(self, vectors: np.ndarray) -> None:
        import faiss  # only here: beside torch it crashes on macOS

        cells = max(1, int(len(vectors) ** 0.5))
        index: Any = faiss.index_factory(
            vectors.shape[1], f"IVF{cells},Flat", faiss.METRIC_INNER_PRODUCT
        )
        index.cp.min_points_per_centroid = 1
        index.train(vectors)
        index.add(vectors)
        index.nprobe = max(min(cells, 8), round(PROBED * cells))
        self._index = index

    def within(self, queries: np.ndarray, cosine: float) -> tuple[np.ndarray, np.ndarray]:
        """The places of each query and vector that are nearer than `cosine`, in order."""
        limits, _, found = self._index.range_search(queries, cosine)
        asking = np.repeat(np.arange(len(queries)), np.diff(limits).astype(int))
        order = np.lexsort((found, asking))
        return asking[order], found[order]
