"""How alike two products are, by what the catalogue and their reviewers say of them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from prag_ray.catalogue.products import Products
from prag_ray.data.conditions import comparable
from prag_ray.data.reviews.passages import readable
from prag_ray.data.storage.hashes import of_bytes
from prag_ray.learn.index import Index
from prag_ray.learn.nearest import Nearest
from prag_ray.learn.scores import Lazy, Scores, is_large
from prag_ray.learn.sparse import products as dot_products
from prag_ray.learn.sparse import spread, strongest, summed

DESCRIPTION = 400  # characters of it that are read
DIMENSIONS = 48  # of a product's review vector
HOLDERS = 1000  # of a term, from the heaviest, by which a large catalogue is searched
#: The weight of a term, by where it stands.
TITLE, PAIR, DESCRIBED = 1.0, 0.5, 0.35

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_]+")  # some scripts have no spaces


class Reviewed(NamedTuple):
    """For each reviewed item: its reviews, their mean rating from 0 to 1, and their mean vector."""

    items: list[str]
    counts: np.ndarray
    ratings: np.ndarray
    vectors: np.ndarray


class Terms:
    """Cosines of tf-idf vectors."""

    def __init__(
        self, rows: Callable[[], Iterable[dict[str, float]]], index: Index, name: str
    ) -> None:
        found = index.get(name, lambda: _weighted(rows()))
        self._rows, self._postings = found["rows"], found["postings"]

    def __bool__(self) -> bool:
        return bool(self._rows.nnz)

    def to(self, items: np.ndarray, weights: np.ndarray) -> Scores:
        """Each product's weighted sum of cosines to those."""
        terms, values = summed(self._rows, items, weights)
        found = spread(self._postings, terms[order := terms.argsort()], values[order])
        if isinstance(found, Lazy):  # whose postings are cut short
            found.at = lambda others: weights.astype(np.float32) @ self.between(items, others)
        return found

    def between(self, items: np.ndarray, others: np.ndarray) -> np.ndarray:
        return dot_products(self._rows, items, others)


class Opinions:
    """Cosines of products' mean review vectors, without what all reviews share."""

    def __init__(self, products: Products, reviewed: Reviewed | None, index: Index) -> None:
        self._nearest: Nearest | None = None
        self.counts, self.ratings = np.zeros(len(products)), np.full(len(products), -1.0)
        self._vectors = np.zeros((len(products), 0), np.float32)
        codes = [products.code(item) for item in reviewed.items] if reviewed else []
        if not reviewed or len(rows := [n for n, c in enumerate(codes) if c is not None]) < 3:
            return
        places = np.array([codes[row] for row in rows])
        self.counts[places], self.ratings[places] = reviewed.counts[rows], reviewed.ratings[rows]
        sample = reviewed.vectors[rows[:: -(-len(rows) // 5000)]].astype(np.float32)
        centre = sample.mean(0)
        axes = np.linalg.eigh((sample - centre).T @ (sample - centre))[1][:, -DIMENSIONS:]
        vectors = reviewed.vectors[rows] @ axes - centre @ axes
        vectors *= reviewed.vectors[rows].any(1, keepdims=True)
        self._vectors = np.zeros((len(products), axes.shape[1]), np.float32)
        self._vectors[places] = vectors / np.maximum(
            np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9
        )
        name = f"opinions-{of_bytes(places, reviewed.vectors)}"
        if Nearest.suits(len(products), index, name):
            known, biases = np.asarray(self._vectors.any(1)), np.zeros(len(products), np.float32)
            self._nearest = (
                Nearest(self._vectors, biases, known, index, name) if known.any() else None
            )

    def __bool__(self) -> bool:
        return bool(self._vectors.shape[1])

    def to(self, items: np.ndarray, weights: np.ndarray) -> Scores:
        query = weights.astype(np.float32) @ self._vectors[items]
        return self._nearest.scores(query) if self._nearest else self._vectors @ query

    def between(self, items: np.ndarray, others: np.ndarray) -> np.ndarray:
        return self._vectors[items] @ self._vectors[others].T


def words_of(products: Products) -> Iterable[dict[str, float]]:
    return map(_terms, products.texts("title"), products.texts(products.roles.get("description")))


def kinds_of(products: Products) -> Iterable[dict[str, float]]:
    brands = map(comparable, products.texts(products.roles.get("brand")))
    return (
        dict.fromkeys(labels, 1.0) | ({f"by {brand}": 0.5} if brand else {})
        for labels, brand in zip(products.categories, brands, strict=True)
    )


def _terms(title: str, description: str) -> dict[str, float]:
    words, described = (
        _words(title),
        _words(readable(description[: 3 * DESCRIPTION])[:DESCRIPTION] if description else ""),
    )
    terms = dict.fromkeys(described, DESCRIBED) | dict.fromkeys(words, TITLE)
    return terms | dict.fromkeys(map(" ".join, pairwise(words)), PAIR)


def _words(text: str) -> Sequence[str]:
    """In lower case, and without an English plural's ending."""
    found = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return [word.removesuffix("s") if len(word) > 3 else word for word in found]


def _weighted(rows: Iterable[dict[str, float]]) -> dict[str, sparse.csr_matrix]:
    numbers: dict[str, int] = {}
    starts, columns, values = [0], list[int](), list[float]()
    for row in rows:
        columns += [numbers.setdefault(term, len(numbers)) for term in row]
        values += row.values()
        starts.append(len(columns))
    shape = len(starts) - 1, max(len(numbers), 1)
    matrix = sparse.csr_matrix((values, columns, starts), shape, np.float32)
    holders = np.bincount(matrix.indices, minlength=shape[1])
    matrix.data *= np.log((shape[0] + 1) / holders[matrix.indices]).astype(np.float32)
    lengths = np.sqrt(np.asarray(matrix.multiply(matrix).sum(1)).ravel())
    matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
    matrix.data[holders[matrix.indices] < 2] = 0  # such a term joins nothing
    matrix.eliminate_zeros()
    matrix.sort_indices()
    postings = matrix.T.tocsr()
    return {
        "rows": matrix,
        "postings": strongest(postings, HOLDERS) if is_large(shape[0]) else postings,
    }
