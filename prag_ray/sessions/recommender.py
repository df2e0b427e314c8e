"""From a session to its next items. Batch jobs and single questions use this one class."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from prag_ray.data.ids import Ids
from prag_ray.sessions.blends import WEIGHTS, Blends, mix
from prag_ray.sessions.config import MODELS
from prag_ray.sessions.features import Slates
from prag_ray.sessions.ranker import Ranker
from prag_ray.sessions.ranking import CUTOFF, best
from prag_ray.sessions.signals import Scorers, Signals


class Recommendation(NamedTuple):
    item: str
    score: float


class Recommender:
    """Unknown items are ignored, and a session without known ones gets the most popular items."""

    def __init__(
        self, items: Ids, scorers: Scorers, blends: Blends, ranker: Ranker | None, model: str
    ) -> None:
        self.scorers, self.blends, self.model = scorers, blends, model
        self.models = [name for name in MODELS if ranker or name != "ranker"]
        self._ranker, self._items = ranker, [items[code] for code in range(len(items))]
        self._codes = {item: code for code, item in enumerate(self._items)}

    def recommend(
        self, session: Sequence[str], k: int = CUTOFF, exclude: Iterable[str] = ()
    ) -> list[Recommendation]:
        """Items of equal score go by popularity, which also fills a short list."""
        known = self._known(session)
        scores = self.scores(Signals(self.scorers, known), self.model if len(known) else "popular")
        if len(excluded := self._known(exclude)):
            scores = scores.copy()
            scores[excluded] = -np.inf
        top = best(scores, self.scorers.basis.order, min(k, len(scores)))
        return list(map(Recommendation, map(self._items.__getitem__, top), scores[top].tolist()))

    def scores(self, signals: Signals, model: str) -> np.ndarray:
        """A score for every item. The ranker's sum to 1, and items off its slate get 0 or less."""
        if model in self.scorers.each:
            return signals[model]
        if model == "ranker" and self._ranker:
            slate, scores = self._slates.of(signals), signals["gru4rec"] - signals["gru4rec"].max()
            logits = self._ranker.scores(slate.features)
            scores[slate.items] = (odds := np.exp(logits - logits.max())) / odds.sum()
            return scores
        return mix(*signals.scaled, WEIGHTS[self.blends.step(model, np.array(signals.z))])

    def _known(self, items: Iterable[str]) -> np.ndarray:
        return np.array([self._codes[item] for item in items if item in self._codes], np.int64)

    @cached_property
    def _slates(self) -> Slates:
        return Slates(self.scorers)
