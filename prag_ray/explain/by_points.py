"""The default method: the best of the item's agreed points that passes the editor."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from prag_ray.evidence.citation import Polarity
from prag_ray.evidence.lexicon import glossed
from prag_ray.evidence.mentions.clauses import claim, has_subject
from prag_ray.evidence.points import READY_BONUS, Point, Pool, Pools
from prag_ray.evidence.stems import is_vague
from prag_ray.evidence.topics.interests import Interests
from prag_ray.explain.config import ExplainConfig
from prag_ray.explain.editor import Attempt, edit, quote
from prag_ray.explain.method import Candidates, Search, Shown, user_keywords
from prag_ray.moderation.rules import ItemRules
from prag_ray.retrieve.keywords import KeywordEstimator
from prag_ray.retrieve.retriever import Prediction
from prag_ray.retrieve.vocabulary import POINT_KEYWORDS, Vocabulary, words
from prag_ray.wording.wordings import Wordings

SHARED = 0.5  # the bonus of a claim that two or more reviewers make
SUBJECT, READY, UNCUT = 0.25, 0.25, 0.2  # of a lead with a subject, fit to print, and uncut
VAGUE = 0.6  # the cost of a claim such as "The amp is great"
PLAIN_WORDS = 14
MANY = 3  # reviewers of a topic, who earn its points the same again


class PointMethod:
    """Ranks an item's points by agreement and by the user's topics, query and keywords."""

    def __init__(
        self, pools: Pools, interests: Interests, estimator: KeywordEstimator, config: ExplainConfig
    ) -> None:
        self._pools, self._interests = pools, interests
        self._estimator, self._config = estimator, config
        self._point = lru_cache(maxsize=65536)(self._build)
        self._merit = lru_cache(maxsize=256)(self._impersonal_scores)
        self._open = lru_cache(maxsize=1024)(self._admitted)
        self._outcomes = dict[Attempt, str]()

    def liked(self, prediction: Prediction) -> np.ndarray:
        return prediction.ratings >= self._pools.neutral

    def worded(self, candidates: Candidates, wordings: Wordings) -> list[Shown | None]:
        return edit(candidates, wordings, self._config.max_doubt, self._outcomes)

    def quoted(self, candidates: Candidates, wordings: Wordings) -> list[Shown | None]:
        return quote(candidates, wordings, self._config.max_doubt)

    def choose(self, searches: Sequence[Search]) -> list[list[Point]]:
        ranked = [self._rank(search) for search in searches]
        vectors = [
            self._pools.of(s.item).vectors[top]
            for s, (top, _, _) in zip(searches, ranked, strict=True)
        ]
        cares = user_keywords(self._estimator, searches, vectors)
        candidates = []
        for search, (top, scores, counts), keywords in zip(searches, ranked, cares, strict=True):
            built = [self._point(search.item, n) for n in top.tolist()]
            bonus = [
                self._config.keyword_weight * (not said.isdisjoint(keywords))
                for _, said, _ in built
            ]
            order = np.argsort(-scores - bonus, kind="stable")
            candidates.append(
                [self._without(search.user, built[i][0], built[i][2], counts[i]) for i in order]
            )
        return candidates

    def _rank(self, search: Search) -> tuple[np.ndarray, np.ndarray, list[list[int]]]:
        """The best points, with their scores and their counts without the user."""
        pool, config = self._pools.of(search.item), self._config
        counts, (merit, topics) = pool.counts(search.user), self._merit(search.item)
        among = allowed(pool, search.user, search.polarity, counts, config.min_reviewers)
        among = among[self._open(search.item, search.language, search.rules)[among]]
        fit = search.fit(pool.vectors, pool.reach) / (1 - self._pools.floor)
        scores = fit + merit + config.topic_weight * self._interests.of(search.user, topics)
        lone = (counts[1] < 2) & self._pools.has_topics
        best = among[np.lexsort((-scores[among], lone[among]))[: config.candidates]]
        return best, scores[best], counts.T[best].tolist()

    def _admitted(self, item: int, language: str | None, rules: ItemRules | None) -> np.ndarray:
        """Whether each point is in that language, and not ruled out by an editor."""
        pool = self._pools.of(item)
        fit = pool.written_in(language).copy()
        if rules:
            fit[fit] = [rules.admits(*pool.lead(n)) for n in np.flatnonzero(fit).tolist()]
        return fit

    def _impersonal_scores(self, item: int) -> tuple[np.ndarray, np.ndarray]:
        """With the places of the points' topics."""
        pool, config = self._pools.of(item), self._config
        support, reviewers, opposed = pool.counts()
        agreement = SHARED * (support >= 2) + SHARED * (reviewers >= MANY)
        agreement += config.reviewers_weight * np.log(reviewers) + reviewers / (reviewers + opposed)
        agreement += style(pool)
        scores = (
            READY_BONUS / 2 * pool.ready  # fits lie about half as far apart as qualities
            + config.support_weight * np.log(support)
            + agreement * self._pools.has_topics
            + config.recency_weight * pool.fresh
            + config.quality_weight * pool.quality * (not pool.is_large)
        )
        return scores, self._interests.places(pool.topics)

    def _build(self, item: int, number: int) -> tuple[Point, set[str], list[int]]:
        """The point, its claim's words, and the authors of its citations."""
        pool = self._pools.of(item)
        point = point_of(pool, number, self._estimator.vocabulary)
        if not self._pools.has_topics:
            point = replace(point, lone=False)
        return point, set(words(pool.claims[number])), pool.authors[number][: len(point.citations)]

    def _without(self, user: int, point: Point, cited: list[int], counts: list[int]) -> Point:
        """The point as it stands without the user's own review."""
        if counts == [point.support, point.reviewers, point.opposed]:
            return point
        return replace(
            point,
            citations=tuple(c for c, by in zip(point.citations, cited, strict=True) if by != user),
            support=counts[0],
            reviewers=counts[1],
            opposed=counts[2],
            lone=counts[1] < 2 and self._pools.has_topics,
            plain=point.plain and counts[0] >= 2,
        )


def allowed(
    pool: Pool, user: int, polarity: Polarity, counts: np.ndarray, min_reviewers: int
) -> np.ndarray:
    """Praise must not be outnumbered. A remark that nobody shares must be beyond suspicion."""
    _, reviewers, opposed = counts
    _, all_for, all_against = pool.counts()
    outnumbered = pool.contested | (opposed > reviewers) | (all_against > all_for)
    fit = (pool.positive == (polarity == "positive")) & ~(pool.positive & outnumbered)
    fit &= (reviewers > 1) | ~(pool.contested | pool.unlikely)
    for own in np.flatnonzero(pool.leads == user):  # unless another has the same words
        said = [claim(other.quote, pool.languages[own]) for other in pool.citations[own][1:2]]
        fit[own] &= said == [pool.claims[own]]
    return np.flatnonzero(fit & (reviewers >= min_reviewers))


def style(pool: Pool) -> np.ndarray:
    """How well each point will read. Most poor texts are reworded fragments, or say too little."""
    subject = np.array(list(map(has_subject, pool.claims)), bool) | (pool.languages != "en")
    uncut = [bool(re.fullmatch(r"[A-Z].*[.!]", cited[0].quote)) for cited in pool.citations]
    vague = list(map(is_vague, map(glossed, pool.claims, pool.languages)))
    whole = SUBJECT * subject + pool.ready * (READY * subject + UNCUT * np.array(uncut, bool))
    return pool.quality + whole - VAGUE * np.array(vague, bool)


def is_plain(pool: Pool, number: int) -> bool:
    return bool(pool.topics[number]) and len(pool.claims[number].split()) <= PLAIN_WORDS


def point_of(pool: Pool, number: int, vocabulary: Vocabulary) -> Point:
    counts = pool.counts()[:, number]
    return Point(
        pool.shard,
        "positive" if pool.positive[number] else "negative",
        (pool.claims[number],),
        tuple(vocabulary.top(pool.claims[number], POINT_KEYWORDS)),
        tuple(pool.citations[number]),
        int(counts[0]),
        pool.rewordable[number],
        float(pool.quality[number]),
        pool.is_large,
        pool.topics[number],
        int(counts[1]),
        int(counts[2]),
        bool(counts[1] < 2),
        bool(counts[0] >= 2) and is_plain(pool, number),
        bool(pool.topics[number] and not pool.unlikely[number]),
        pool.languages[number],
    )
