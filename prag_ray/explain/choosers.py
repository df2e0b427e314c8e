"""Chooses the evidence for a pair: one point of its item, or the paper's retrieved reviews."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from prag_ray.data.catalogue import Catalogue
from prag_ray.data.passages import readable
from prag_ray.encode.embeddings import Embeddings
from prag_ray.encode.encoder import unit
from prag_ray.explain.config import ExplainConfig
from prag_ray.explain.explanation import Citation, Polarity
from prag_ray.explain.keywords import KeywordEstimator
from prag_ray.explain.points import SIGNS, Point, Pools
from prag_ray.explain.vocabulary import words
from prag_ray.retrieve.histories import NO_ROW, Histories

POINT_KEYWORDS = 3


class Search(NamedTuple):
    """A pair with a known item. `query` is Q, and `personal` is Q after marginalisation."""

    user: int
    item: int
    polarity: Polarity
    query: np.ndarray
    personal: np.ndarray


def _user_keywords(
    estimator: KeywordEstimator, searches: Sequence[Search], retrieved: Sequence[np.ndarray]
) -> list[list[str]]:
    """Estimated from the mean of the query and the retrieved vectors (§5)."""
    sums = [s.query + found.sum(0) for s, found in zip(searches, retrieved, strict=True)]
    return estimator.estimate(unit(np.array(sums)))


class PointChooser:
    """The item's point that is nearest to the query, with a bonus for the user's keywords."""

    def __init__(
        self,
        catalogue: Catalogue,
        embeddings: Embeddings,
        estimator: KeywordEstimator,
        config: ExplainConfig,
    ) -> None:
        self._catalogue, self._estimator, self._config = catalogue, estimator, config
        self._pools = Pools(catalogue, embeddings)

    def choose(self, searches: Sequence[Search]) -> list[Point | None]:
        pools = [self._pools.of(search.item) for search in searches]
        found = [
            pool.search(search.personal, search.user, search.polarity, self._config.candidates)
            for search, pool in zip(searches, pools, strict=True)
        ]
        vectors = [pool.vectors[top] for pool, top in zip(pools, found, strict=True)]
        cares = _user_keywords(self._estimator, searches, vectors)
        points: list[Point | None] = []
        for search, pool, top, keywords in zip(searches, pools, found, cares, strict=True):
            if not len(top):
                points.append(None)
                continue
            named = np.array([not set(keywords).isdisjoint(words(pool.texts[i])) for i in top])
            best = top[
                np.argmax(pool.vectors[top] @ search.personal + self._config.keyword_weight * named)
            ]
            own = tuple(self._estimator.vocabulary.top(pool.texts[best], POINT_KEYWORDS))
            shard = int(self._catalogue.shard_of(np.array(search.item)))
            points.append(
                Point(shard, search.polarity, (pool.texts[best],), own, (pool.citations[best],), 1)
            )
        return points


class PaperChooser:
    """The nearest of the item's reviews and the user's reviews of other items, as in the paper."""

    def __init__(
        self, histories: Histories, estimator: KeywordEstimator, config: ExplainConfig
    ) -> None:
        self._histories, self._catalogue = histories, histories.catalogue
        self._estimator, self._config = estimator, config

    def choose(self, searches: Sequence[Search]) -> list[Point | None]:
        found = [self._retrieve(search) for search in searches]
        vectors = [self._histories.vectors[rows].astype(np.float32) for rows in found]
        cares = _user_keywords(self._estimator, searches, vectors)
        return [
            self._point(search, rows, keywords) if len(rows) else None
            for search, rows, keywords in zip(searches, found, cares, strict=True)
        ]

    def _retrieve(self, search: Search) -> np.ndarray:
        catalogue, histories = self._catalogue, self._histories
        of_item = histories.items.take(np.array([search.item]), len(catalogue.item))[0]
        by_user = histories.users.take(np.array([search.user]), len(catalogue.item))[0]
        rows = np.setxor1d(of_item[of_item != NO_ROW], by_user[by_user != NO_ROW])
        signs = np.sign(catalogue.rating[rows] - catalogue.scale.midpoint)
        rows = rows[signs == SIGNS[search.polarity]]
        nearness = histories.vectors[rows] @ search.personal
        return rows[np.argsort(-nearness, kind="stable")[: self._config.candidates]]

    def _point(self, search: Search, rows: np.ndarray, keywords: list[str]) -> Point:
        catalogue = self._catalogue
        reviews = zip(catalogue.values("review_id", rows), catalogue.texts(rows), strict=True)
        citations = tuple(Citation(review_id, 0, len(text), text) for review_id, text in reviews)
        evidence = tuple(readable(citation.quote) for citation in citations)
        present = set(words(" ".join(evidence)))
        return Point(
            shard=int(catalogue.shard_of(np.array(search.item))),
            polarity=search.polarity,
            evidence=evidence,
            keywords=tuple(word for word in keywords if word in present),
            citations=citations,
            support=int((catalogue.item[rows] == search.item).sum()),
        )
