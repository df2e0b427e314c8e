"""The paper's method: retrieved reviews in one prompt, and the reader's answer as it comes."""

from collections.abc import Sequence

import numpy as np

from prag_ray.data.reviews.passages import readable
from prag_ray.evidence.citation import Citation
from prag_ray.evidence.languages import language_of
from prag_ray.evidence.points import Point
from prag_ray.evidence.screen import flaw
from prag_ray.explain.config import ExplainConfig
from prag_ray.explain.method import Candidates, Search, Shown, user_keywords
from prag_ray.retrieve.histories import NO_ROW, Histories
from prag_ray.retrieve.keywords import KeywordEstimator
from prag_ray.retrieve.retriever import Prediction
from prag_ray.retrieve.vocabulary import words
from prag_ray.wording.readers.reader import DECLINE
from prag_ray.wording.wordings import Wordings


class PaperMethod:
    """The nearest of the item's reviews and the user's reviews of other items, as in the paper."""

    def __init__(
        self, histories: Histories, estimator: KeywordEstimator, config: ExplainConfig
    ) -> None:
        self._histories, self._corpus = histories, histories.corpus
        self._estimator, self._config = estimator, config

    def liked(self, prediction: Prediction) -> np.ndarray:
        return (prediction.adjustments >= 0) | (not self._corpus.scale.rated)

    def worded(self, candidates: Candidates, wordings: Wordings) -> list[Shown | None]:
        firsts = [points[0] for points in candidates if points]
        texts = [draft.text for draft in wordings.drafts(firsts)]
        if wordings.server:  # whole reviews may hold orders to it
            texts = ["" if text == DECLINE or flaw(text) else text for text in texts]
        shown = (
            Shown(point, point.approved or (text if text and passed else point.evidence[0]))
            for point, text, passed in zip(
                firsts, texts, wordings.passed(firsts, texts), strict=True
            )
        )
        return [next(shown) if points else None for points in candidates]

    def quoted(self, candidates: Candidates, wordings: Wordings) -> list[Shown | None]:
        return [Shown(p[0], p[0].approved or p[0].evidence[0]) if p else None for p in candidates]

    def choose(self, searches: Sequence[Search]) -> list[list[Point]]:
        found = [self._retrieve(search) for search in searches]
        vectors = [self._histories.vectors[rows].astype(np.float32) for rows in found]
        cares = user_keywords(self._estimator, searches, vectors)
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
        if search.language:
            spoken = (language_of(text) == search.language for text in corpus.texts(rows))
            rows = rows[np.fromiter(spoken, bool)]
        nearness = histories.vectors[rows] @ search.personal
        return rows[np.argsort(-nearness, kind="stable")[: self._config.candidates]]

    def _point(self, search: Search, rows: np.ndarray, keywords: list[str]) -> Point:
        corpus = self._corpus
        reviews = zip(corpus.values("review_id", rows), corpus.texts(rows), strict=True)
        citations = tuple(Citation(review_id, 0, len(text), text) for review_id, text in reviews)
        evidence = tuple(readable(citation.quote) for citation in citations)
        present = set(words(" ".join(evidence)))
        support = int((corpus.item[rows] == search.item).sum())
        return Point(
            shard=int(corpus.shard_of(np.array(search.item))),
            polarity=search.polarity,
            evidence=evidence,
            keywords=tuple(word for word in keywords if word in present),
            citations=citations,
            support=support,
            reviewers=support,
        )
