"""From pairs to cited explanations. Batch jobs and single questions use this one class."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

import numpy as np

from prag_ray.data.ids import UNKNOWN
from prag_ray.evidence.citation import Polarity
from prag_ray.evidence.points import Point
from prag_ray.explain.explanation import Explanation, Request
from prag_ray.explain.method import Candidates, Method, Search, Shown
from prag_ray.explain.repeats import without_repeats
from prag_ray.moderation.record import Record
from prag_ray.retrieve.config import SESSION_ITEMS
from prag_ray.retrieve.marginal import Marginal
from prag_ray.wording.memo import Heard
from prag_ray.wording.wordings import Unworded, Wordings

CHOSEN_TOGETHER = 256


class Explainer:
    """An unknown user without a session gets the general answer; an unknown item gets `none`."""

    def __init__(
        self, marginal: Marginal, method: Method, wordings: Wordings, record: Record
    ) -> None:
        self._record = record
        self.marginal, self._method, self.wordings = marginal, method, wordings
        self._retriever, self._corpus = marginal.retriever, marginal.retriever.histories.corpus
        self._item = lru_cache(maxsize=65536)(lambda id_: int(self._corpus.items.codes([id_])[0]))

    def explain(self, requests: Sequence[Request]) -> list[Explanation]:
        return self.worded(*self.candidates(requests))

    def explain_list(self, requests: Sequence[Request]) -> list[Explanation]:
        """For items that are shown together: no sentence appears twice."""
        return without_repeats(self.worded, *self.candidates(requests))

    def worded(
        self,
        answers: Sequence[Explanation],
        candidates: Sequence[list[Point]],
        wordings: Wordings | None = None,
    ) -> list[Explanation]:
        shown = self._moderated(self._method.worded, answers, candidates, wordings or self.wordings)
        return [_filled(a, s) if s else a for a, s in zip(answers, shown, strict=True)]

    def recalled(
        self, answers: Sequence[Explanation], candidates: Sequence[list[Point]]
    ) -> list[Explanation | None]:
        """What `worded` gives, with None for each pair that would need a model."""
        try:
            return [*self.worded(answers, candidates, self.wordings.from_memory())]
        except Unworded:
            if len(answers) == 1:
                return [None]
            return [self.recalled([a], [c])[0] for a, c in zip(answers, candidates, strict=True)]

    def recall(self, requests: Sequence[Request], listed: bool) -> list[Explanation | None]:
        """As `explain` or `explain_list`, with None for each pair that would need a model."""
        found = self.candidates(requests)
        return without_repeats(self.recalled, *found) if listed else self.recalled(*found)

    def consulted(self, answer: Explanation, points: list[Point]) -> list[Heard]:
        """What the models have said so far on the way to the pair's text."""
        heard: list[Heard] = []
        with suppress(Unworded):
            self.worded([answer], [points], self.wordings.from_memory(heard))
        return heard

    def quoted(
        self, answers: Sequence[Explanation], candidates: Sequence[list[Point]]
    ) -> list[Explanation]:
        """For when there is no time to wait for the reader."""
        shown = self._moderated(self._method.quoted, answers, candidates, self.wordings)
        return [
            _filled(answer, s) if s else replace(answer, reason="deadline")
            for answer, s in zip(answers, shown, strict=True)
        ]

    def candidates(
        self, requests: Sequence[Request]
    ) -> tuple[list[Explanation], list[list[Point]]]:
        """Each pair's answer without a text, and its points, best first."""
        users = self._corpus.users.codes(request.user for request in requests)
        items = np.array([self._item(request.item) for request in requests], np.int64)
        seen = self._seen(requests, users)
        individual = (users != UNKNOWN) | (seen != UNKNOWN).any(1)
        queries, ratings, _ = prediction = self._retriever.predict(users, items, seen=seen)
        scale, liked = self._corpus.scale, self._method.liked(prediction)
        counts = self._retriever.histories.items.counts[items].tolist()
        answers = [
            Explanation(
                request.user,
                request.item,
                rating=round(float(ratings[i]), 4) if scale.rated else None,
                polarity=_polarity(request, liked[i]),
                reason=_reason(items[i], counts[i]),
                reviews=counts[i],
            )
            for i, request in enumerate(requests)
        ]

        candidates: list[list[Point]] = [[] for _ in requests]
        known, rules = np.flatnonzero(counts), self._record.rules()
        known = known[np.argsort(items[known], kind="stable")]  # so that each pool loads once
        for start in range(0, len(known), CHOSEN_TOGETHER):
            chunk = known[start : start + CHOSEN_TOGETHER]
            # Where nothing is known of the user, the query has nothing personal and stays whole.
            means, personal = queries[chunk], individual[chunk]
            if len(own := chunk[personal]):
                means[personal] = self.marginal.means(users[own], items[own])
            searches = [
                Search(
                    int(users[i]),
                    int(items[i]),
                    answers[i].polarity,
                    queries[i],
                    mean,
                    strength,
                    requests[i].language,
                    rules.of(requests[i].item),
                )
                for i, mean, strength in zip(
                    chunk, means, self.marginal.strength * personal, strict=True
                )
            ]
            for i, points in zip(chunk, self._method.choose(searches), strict=True):
                candidates[i] = points
        return answers, candidates

    def _moderated(
        self,
        show: Callable[[Candidates, Wordings], list[Shown | None]],
        answers: Sequence[Explanation],
        candidates: Sequence[list[Point]],
        wordings: Wordings,
    ) -> list[Shown | None]:
        """By the decisions of this moment. A point whose wording is forbidden gives way."""
        rules, shown = self._record.rules(), dict[int, Shown | None]()
        own = [rules.of(answer.item) for answer in answers]
        due = {
            pair: list(filter(None, map(ruling.ruled, points))) if ruling else points
            for pair, (ruling, points) in enumerate(zip(own, candidates, strict=True))
        }
        while due:
            shown.update(zip(due, show(list(due.values()), wordings), strict=True))
            due = {
                pair: [point for point in points if point.evidence != found.point.evidence]
                for pair, points in due.items()
                if (found := shown[pair]) and (ruling := own[pair])
                if found.text != found.point.approved and ruling.forbids(found.text)
            }
        return list(shown.values())

    def _seen(self, requests: Sequence[Request], users: np.ndarray) -> np.ndarray:
        """For each unknown user, the other reviewed items among the latest of their session."""
        sessions = [
            request.session[-SESSION_ITEMS:] if user == UNKNOWN else ()
            for request, user in zip(requests, users.tolist(), strict=True)
        ]
        seen = np.full((len(requests), SESSION_ITEMS), UNKNOWN)
        for row, request, session in zip(seen, requests, sessions, strict=True):
            if latest := dict.fromkeys(reversed(session)):
                row[: len(latest)] = [
                    UNKNOWN if i == request.item else self._item(i) for i in latest
                ]
        return seen


def _polarity(request: Request, liked: bool) -> Polarity:
    if request.polarity == "auto":
        return "positive" if liked else "negative"
    return request.polarity


def _reason(item: int, reviews: int) -> str:
    """Why the pair has no text, should no point be found."""
    return "unknown item" if item == UNKNOWN else "no evidence" if reviews else "no reviews"


def _filled(answer: Explanation, shown: Shown) -> Explanation:
    point = shown.point
    return Explanation(
        answer.user,
        answer.item,
        answer.rating,
        answer.polarity,
        reviews=answer.reviews,
        kind=shown.kind,
        text=shown.text,
        keywords=list(point.keywords),
        citations=list(point.citations),
        support=point.support,
        topic=point.topic,
        reviewers=point.reviewers,
        opposed=point.opposed,
    )
