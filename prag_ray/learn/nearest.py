"""The vectors with the greatest product with a query, from a few of faiss's inverted lists."""

import sys
from functools import partial
from importlib import import_module

import numpy as np

from prag_ray.learn.index import Index
from prag_ray.learn.scores import DEEP, Lazy, Mask, is_large, passing

SCANNED = 12_000  # vectors that a query reads, about
SAMPLE = 256  # vectors, whose least score stands for that of all

_LANES = 16  # faiss is quickest on vectors of a multiple of this


class Nearest:
    """A score is `vectors @ query + biases`. Only `known` items can lead."""

    def __init__(
        self, vectors: np.ndarray, biases: np.ndarray, known: np.ndarray, index: Index, name: str
    ) -> None:
        faiss = self._faiss = import_module("faiss")
        self._vectors, self._biases, self._known = vectors, biases, known
        self._stored = index.get(f"{name}-nearest", partial(_built, vectors, biases, known))
        content = self._stored["lists"]
        reader = faiss.ZeroCopyIOReader(faiss.swig_ptr(content), len(content))
        self._lists = faiss.read_index(reader)
        self._probes = -(-SCANNED * self._lists.nlist // self._lists.ntotal)

    @staticmethod
    def suits(items: int, index: Index, name: str) -> bool:
        """No replica builds one for itself. On macOS, faiss crashes beside torch."""
        return is_large(items) and index.keeps(f"{name}-nearest") and sys.platform != "darwin"

    def scores(self, query: np.ndarray) -> Lazy:
        least, found = (self._stored["sample"] @ np.append(query, np.float32(1))).min(), None

        def at(items: np.ndarray) -> np.ndarray:
            exact = self._vectors.take(items, 0) @ query + self._biases[items]
            return np.where(self._known[items], np.maximum(exact, least), least)

        def leading(count: int, mask: Mask) -> np.ndarray:
            nonlocal found
            if found is None:
                found = self._search(query, 2 * DEEP, None)
            near = passing(found, mask)
            return near if len(near) >= count else self._search(query, count, mask)

        return Lazy(len(self._biases), at, leading, least)

    def _search(self, query: np.ndarray, count: int, mask: Mask) -> np.ndarray:
        """Under a filter more lists are read, but only the vectors that pass are scored."""
        (faiss := self._faiss).omp_set_num_threads(1)
        options = faiss.SearchParametersIVF(nprobe=self._probes * (1 + count // (4 * DEEP)))
        if mask is not None:
            bits, share = np.packbits(mask, bitorder="little"), np.count_nonzero(mask) / len(mask)
            options.sel = _alive = faiss.IDSelectorBitmap(bits)
            options.nprobe = int(options.nprobe / max(np.sqrt(share), 0.1))
        widened = _widened(query[None], np.ones(1))
        found = self._lists.search(widened, min(count, len(self._biases)), params=options)[1]
        return found[found >= 0]


def _widened(vectors: np.ndarray, biases: np.ndarray) -> np.ndarray:
    rows = np.zeros((len(vectors), (vectors.shape[1] // _LANES + 1) * _LANES), np.float32)
    rows[:, : vectors.shape[1]], rows[:, vectors.shape[1]] = vectors, biases
    return rows


def _built(vectors: np.ndarray, biases: np.ndarray, known: np.ndarray) -> dict[str, np.ndarray]:
    faiss, rng, items = import_module("faiss"), np.random.default_rng(0), np.flatnonzero(known)
    count = max(1, min(int(1.5 * np.sqrt(len(items))), len(items) // 40))
    taught = rng.permutation(items)[: 40 * count]
    rows = _widened(vectors[taught], biases[taught])
    lists = faiss.index_factory(rows.shape[1], f"IVF{count},SQ8", faiss.METRIC_INNER_PRODUCT)
    lists.cp.min_points_per_centroid = 1
    lists.train(rows)
    for some in np.array_split(items, len(items) // 100_000 + 1):
        lists.add_with_ids(_widened(vectors[some], biases[some]), some)
    sample = rows[:SAMPLE, : vectors.shape[1] + 1]
    return {"lists": faiss.serialize_index(lists), "sample": sample}
