"""Ranks the evidence for a pair: the points of its item, or the paper's retrieved reviews."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from prag_ray.data.reviews.passages import readable
from prag_ray.encode.encoder import unit
from prag_ray.evidence.citation import Citation, Polarity
from prag_ray.evidence.points import Point, Pools
from prag_ray.explain.config import ExplainConfig
from prag_ray.retrieve.histories import NO_ROW, Histories
from prag_ray.retrieve.keywords import KeywordEstimator
from prag_ray.retrieve.strength import personalise
from prag_ray.retrieve.vocabulary import POINT_KEYWORDS, words

READY_BONUS = 0.025  # for a lead that needs no rewording, which would cost it some of its fit


class Search(NamedTuple):
    """A pair with a known item. `query` is Q, and marginalisation takes out `strength · mean`."""

    user: int
    item: int
    polarity: Polarity
    query: np.ndarray
    mean: np.ndarray
    strength: float

    @property
    def personal(self) -> np.ndarray:
        return personalise(self.query, self.mean, self.strength)

    def fit(self, vectors: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """`vectors @ personal`, with `reach` in place of the mean query's part in it.

        A mean of many topics favours sentences about nothing in particular, and reach does not.
        """
        length = max(float(np.linalg.norm(self.query - self.strength * self.mean)), 1e-12)
        return (vectors @ (self.query - self.mean) + (1 - self.strength) * reach) / length


def _user_keywords(
    estimator: KeywordEstimator, searches: Sequence[Search], retrieved: Sequence[np.ndarray]
) -> list[list[str]]:
    """Estimated from the mean of the query and the retrieved vectors (§5)."""
    sums = [s.query + found.sum(0) for s, found in zip(searches, retrieved, strict=True)]
    return estimator.estimate(unit(np.array(sums)))


class PointChooser:
    """Ranks the item's points by personal fit, support and quality, and the user's keywords."""

    def __init__(self, pools: Pools, estimator: KeywordEstimator, config: ExplainConfig) -> None:
        self._pools, self._estimator, self._config = pools, estimator, config
        self._point = lru_cache(maxsize=65536)(self._build)
        self._merit = lru_cache(maxsize=256)(self._impersonal_scores)

    def choose(self, searches: Sequence[Search]) -> list[list[Point]]:
        """Each pair's candidates, best first."""
        ranked = [self._rank(search) for search in searches]
        vectors = [
            self._pools.of(s.item).vectors[top]
            for s, (top, _) in zip(searches, ranked, strict=True)
        ]
        cares = _user_keywords(self._estimator, searches, vectors)
        candidates = []
        for search, (top, scores), keywords in zip(searches, ranked, cares, strict=True):
            built = [self._point(search.item, n, search.polarity) for n in top.tolist()]
            bonus = [
                self._config.keyword_weight * (not said.isdisjoint(keywords))
                for _, said, _ in built
            ]
            order = np.argsort(-scores - bonus, kind="stable")
            candidates.append([_without(search.user, built[i][0], built[i][2]) for i in order])
        return candidates

    def _rank(self, search: Search) -> tuple[np.ndarray, np.ndarray]:
        pool, count = self._pools.of(search.item), self._config.candidates
        allowed = pool.allowed(search.user, search.polarity)
        fit = search.fit(pool.vectors, pool.reach) / (1 - self._pools.floor)
        scores = (fit + self._merit(search.item))[allowed]
        if len(scores) > count:
            leading = scores >= np.partition(scores, -count)[-count]
            allowed, scores = allowed[leading], scores[leading]
        best = np.argsort(-scores, kind="stable")[:count]
        return allowed[best], scores[best]

    def _impersonal_scores(self, item: int) -> np.ndarray:
        pool, config = self._pools.of(item), self._config
        return (
            READY_BONUS * pool.ready
            + config.support_weight * np.log(pool.support)
            + config.quality_weight * pool.quality * (not pool.is_large)
        )

    def _build(
        self, item: int, number: int, polarity: Polarity
    ) -> tuple[Point, set[str], dict[int, None]]:
        """The point, its lead's words, and its authors as an ordered set."""
        pool = self._pools.of(item)
        citations, authors = pool.citations[number], pool.authors[number]
        lead = readable(citations[0].quote)
        keywords = tuple(self._estimator.vocabulary.top(lead, POINT_KEYWORDS))
        point = Point(
            pool.shard,
            polarity,
            (lead,),
            keywords,
            tuple(citations),
            len(authors),
            pool.rewordable[number],
            float(pool.quality[number]),
            pool.is_large,
        )
        return point, set(words(lead)), dict.fromkeys(authors)


def _without(user: int, point: Point, authors: dict[int, None]) -> Point:
    """The point without the user's own support."""
    if user not in authors:
        return point
    citations = tuple(
        c for c, author in zip(point.citations, authors, strict=False) if author != user
    )
    return replace(point, citations=citations, support=point.support - 1)


class PaperChooser:
    """The nearest of the item's reviews and the user's reviews of other items, as in the paper."""

    def __init__(
        self, histories: Histories, estimator: KeywordEstimator, config: ExplainConfig
    ) -> None:
        self._histories, self._corpus = histories, histories.corpus
        self._estimator, self._config = estimator, config

    def choose(self, searches: Sequence[Search]) -> list[list[Point]]:
        found = [self._retrieve(search) for search in searches]
        vectors = [self._histories.vectors[rows].astype(np.float32) for rows in found]
        cares = _user_keywords(self._estimator, searches, vectors)
        return [
            [self._point(search, rows, keywords)] if len(rows) else []
            for search, rows, keywords in zip(searches, found, cares, strict=True)
        ]

    def _retrieve(self, search: Search) -> np.ndarray:
        corpus, histories = self._corpus, self._histories
        of_item = histories.items.take(np.array([search.item]), len(corpus.item))[0]
        by_user = histories.users.take(np.array([search.user]), len(corpus.item))[0]
        rows = np.setxor1d(of_item[of_item != NO_ROW], by_user[by_user != NO_ROW])
        if corpus.scale.rated:
            signs = np.sign(corpus.rating[rows] - corpus.scale.midpoint)
            rows = rows[signs == (1 if search.polarity == "positive" else -1)]
        nearness = histories.vectors[rows] @ search.personal
        return rows[np.argsort(-nearness, kind="stable")[: self._config.candidates]]

    def _point(self, search: Search, rows: np.ndarray, keywords: list[str]) -> Point:
        corpus = self._corpus
        reviews = zip(corpus.values("review_id", rows), corpus.texts(rows), strict=True)
        citations = tuple(Citation(review_id, 0, len(text), text) for review_id, text in reviews)
        evidence = tuple(readable(citation.quote) for citation in citations)
        present = set(words(" ".join(evidence)))
        return Point(
            shard=int(corpus.shard_of(np.array(search.item))),
            polarity=search.polarity,
            evidence=evidence,
            keywords=tuple(word for word in keywords if word in present),
            citations=citations,
            support=int((corpus.item[rows] == search.item).sum()),
        )
