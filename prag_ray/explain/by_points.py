"""The default method: the best of the item's points that passes the editor."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from prag_ray.data.reviews.passages import readable
from prag_ray.data.reviews.ratings import Scale
from prag_ray.evidence.citation import Polarity
from prag_ray.evidence.points import READY_BONUS, Point, Pools
from prag_ray.explain.config import ExplainConfig
from prag_ray.explain.editor import Attempt, edit, quote
from prag_ray.explain.method import Candidates, Search, Shown, user_keywords
from prag_ray.retrieve.keywords import KeywordEstimator
from prag_ray.retrieve.retriever import Prediction
from prag_ray.retrieve.vocabulary import POINT_KEYWORDS, words
from prag_ray.wording.wordings import Wordings


class PointMethod:
    """Ranks the item's points by personal fit, support and quality, and the user's keywords."""

    def __init__(
        self, pools: Pools, scale: Scale, estimator: KeywordEstimator, config: ExplainConfig
    ) -> None:
        self._pools, self._estimator, self._config = pools, estimator, config
        self._point = lru_cache(maxsize=65536)(self._build)
        self._merit = lru_cache(maxsize=256)(self._impersonal_scores)
        self._midpoint, self._outcomes = scale.midpoint, dict[Attempt, str]()

    def liked(self, prediction: Prediction) -> np.ndarray:
        return prediction.ratings >= self._midpoint

    def worded(self, candidates: Candidates, wordings: Wordings) -> list[Shown | None]:
        return edit(candidates, wordings, self._config.max_doubt, self._outcomes)

    def quoted(self, candidates: Candidates, wordings: Wordings) -> list[Shown | None]:
        return quote(candidates, wordings, self._config.max_doubt)

    def choose(self, searches: Sequence[Search]) -> list[list[Point]]:
        ranked = [self._rank(search) for search in searches]
        vectors = [
            self._pools.of(s.item).vectors[top]
            for s, (top, _) in zip(searches, ranked, strict=True)
        ]
        cares = user_keywords(self._estimator, searches, vectors)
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
            READY_BONUS / 2 * pool.ready  # fits lie about half as far apart as qualities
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
