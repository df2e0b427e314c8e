"""An item's points: the things that its reviewers say about it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from prag_ray.data.catalogue import Catalogue
from prag_ray.data.passages import readable
from prag_ray.encode.embeddings import Embeddings, vectors_of
from prag_ray.explain.explanation import Citation, Polarity

SIGNS = {"positive": 1, "negative": -1}
WORDS = range(4, 61)


@dataclass(frozen=True)
class Point:
    """Evidence to word. The first citation is the lead."""

    shard: int
    polarity: Polarity
    evidence: tuple[str, ...]
    keywords: tuple[str, ...]
    citations: tuple[Citation, ...]
    support: int


class Pool:
    """One item's passages. A passage's polarity follows its review's rating."""

    def __init__(self, passages: pa.Table, catalogue: Catalogue) -> None:
        rows = passages["row"].to_numpy()
        self.citations = [
            Citation(**p) for p in passages.drop_columns(["row", "vector"]).to_pylist()
        ]
        self.texts = [readable(citation.quote) for citation in self.citations]
        self.vectors = vectors_of(passages)
        self._authors = catalogue.user[rows]
        fits = np.array([len(text.split()) in WORDS for text in self.texts], bool)
        self._signs = np.sign(catalogue.rating[rows] - catalogue.scale.midpoint) * fits

    def search(self, query: np.ndarray, user: int, polarity: Polarity, count: int) -> np.ndarray:
        """The nearest passages of that polarity by other users, nearest first."""
        allowed = np.flatnonzero((self._signs == SIGNS[polarity]) & (self._authors != user))
        return allowed[np.argsort(-(self.vectors @ query)[allowed], kind="stable")[:count]]


class Pools:
    """Loads pools on demand, and keeps the latest."""

    def __init__(self, catalogue: Catalogue, embeddings: Embeddings) -> None:
        self._catalogue = catalogue
        self._shard = lru_cache(maxsize=4)(embeddings.passages)
        self.of = lru_cache(maxsize=256)(self._load)

    def _load(self, item: int) -> Pool:
        passages = self._shard(int(self._catalogue.shard_of(np.array(item))))
        items = self._catalogue.item[passages["row"].to_numpy()]
        start, end = items.searchsorted([item, item + 1])
        return Pool(passages.slice(start, end - start), self._catalogue)
