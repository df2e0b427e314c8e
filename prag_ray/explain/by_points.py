"""The default method: the best of the item's agreed points that passes the editor."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from prag_ray.data.ids import UNKNOWN
from prag_ray.encode.encoder import unit
from prag_ray.evidence.citation import Polarity
from prag_ray.evidence.lexicon import glossed
from prag_ray.evidence.mentions.clauses import claim, has_subject
from prag_ray.evidence.points import READY_BONUS, Point, Pool, Pools
from prag_ray.evidence.stems import is_vague
from prag_ray.evidence.topics.interests import Interests
from prag_ray.explain.config import ExplainConfig
from prag_ray.explain.editor import Attempt, edit, quote
from prag_ray.explain.method import Candidates, Search, Shown, user_keywords
from prag_ray.explain.ranking import best_points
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


class _Field(NamedTuple):
    """The points that may be shown, from the greatest merit."""

    points: np.ndarray
    merit: np.ndarray
    reach: np.ndarray
    topics: np.ndarray
    lone: np.ndarray


class PointMethod:
    """Ranks an item's points by agreement and by the user's topics, query and keywords."""

    def __init__(
        self, pools: Pools, interests: Interests, estimator: KeywordEstimator, config: ExplainConfig
    ) -> None:
        self._pools, self._interests = pools, interests
        self._estimator, self._config = estimator, config
        self._point = lru_cache(maxsize=65536)(self._build)
        self._merit = lru_cache(maxsize=8192)(self._impersonal_scores)
        self._open = lru_cache(maxsize=8192)(self._admitted)
        self._field = lru_cache(maxsize=8192)(self._eligible)
        self._words = lru_cache(maxsize=8192)(self._shortlist)
        self._outcomes = dict[Attempt, str]()

    def liked(self, prediction: Prediction) -> np.ndarray:
        return prediction.ratings >= self._pools.neutral

    def worded(self, candidates: Candidates, wordings: Wordings) -> list[Shown | None]:
        outcomes = self._outcomes if wordings.heard is None else {}
        return edit(candidates, wordings, self._config.max_doubt, outcomes)

    def quoted(self, candidates: Candidates, wordings: Wordings) -> list[Shown | None]:
        return quote(candidates, wordings, self._config.max_doubt)

    def choose(self, searches: Sequence[Search]) -> list[list[Point]]:
        pools = [self._pools.of(search.item) for search in searches]
        ranked = list(map(self._rank, searches, pools))
        vectors = [pool.vectors[top] for pool, (top, _) in zip(pools, ranked, strict=True)]
        among = [self._words(search.item, search.polarity) for search in searches]
        cares, candidates = user_keywords(self._estimator, searches, vectors, among), []
        for search, pool, (top, scores), keywords in zip(
            searches, pools, ranked, cares, strict=True
        ):
            built = [self._point(search.item, n) for n in top.tolist()]
            unsaid = np.array([said.isdisjoint(keywords) for _, said, _ in built], bool)
            order = (
                (-scores - self._config.keyword_weight * ~unsaid).argsort(kind="stable").tolist()
            )
            if pool.has(search.user):
                counts = pool.counts(search.user).T[top].tolist()
                points = [
                    self._without(search.user, built[i][0], built[i][2], counts[i]) for i in order
                ]
            else:
                points = [built[i][0] for i in order]
            candidates.append(points)
        return candidates

    def _rank(self, search: Search, pool: Pool) -> tuple[np.ndarray, np.ndarray]:
        """The best points, with their scores."""
        config, spread = self._config, 1 - self._pools.floor
        voice = search.user if pool.has(search.user) else UNKNOWN
        field = self._field(search.item, voice, search.polarity, search.language, search.rules)
        direction, of_reach = search.fit
        bases = field.merit + of_reach / spread * field.reach
        if search.user != UNKNOWN:
            bases += config.topic_weight * self._interests.of(search.user, field.topics)
        direction = (direction / spread).astype(np.float32)
        return best_points(
            pool.vectors,
            pool.rounded,
            field.points,
            bases,
            field.lone,
            direction,
            config.candidates,
        )

    def _eligible(
        self,
        item: int,
        user: int,
        polarity: Polarity,
        language: str | None,
        rules: ItemRules | None,
    ) -> _Field:
        pool, (merit, topics) = self._pools.of(item), self._merit(item)
        counts = pool.counts(user)
        among = allowed(pool, user, polarity, counts, self._config.min_reviewers)
        among = among[self._open(item, language, rules)[among]]
        lone = (counts[1] < 2) & self._pools.has_topics
        among = among[np.lexsort((-merit[among], lone[among]))]
        return _Field(among, merit[among], pool.reach[among], topics[among], lone[among])

    def _shortlist(self, item: int, polarity: Polarity) -> np.ndarray | None:
        """The keywords that anyone is likely to have for that side of the item."""
        pool, (merit, _) = self._pools.of(item), self._merit(item)
        own = np.flatnonzero(pool.positive == (polarity == "positive"))
        best = own[np.argsort(-merit[own], kind="stable")[: self._config.candidates]]
        sums = np.array([pool.vectors[some].sum(0) for some in (best, own)])
        return self._estimator.shortlist(unit(sums))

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
