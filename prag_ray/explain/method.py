"""What a method of explaining does. `by_points.py` is the default, and `paper.py` the paper's."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np

from prag_ray.encode.encoder import unit
from prag_ray.evidence.citation import Polarity
from prag_ray.evidence.points import Point
from prag_ray.moderation.rules import ItemRules
from prag_ray.retrieve.keywords import KeywordEstimator
from prag_ray.retrieve.retriever import Prediction
from prag_ray.retrieve.strength import personalise
from prag_ray.wording.wordings import Wordings

#: For each pair, its points from the best.
Candidates = Sequence[Sequence[Point]]


class Shown(NamedTuple):
    point: Point
    text: str

    @property
    def kind(self) -> Literal["generated", "quoted", "edited"]:
        if self.point.edited:
            return "edited"
        return "quoted" if self.text == self.point.quotation else "generated"


class Search(NamedTuple):
    """A pair with a known item. `query` is Q, and marginalisation takes out `strength · mean`."""

    user: int
    item: int
    polarity: Polarity
    query: np.ndarray
    mean: np.ndarray
    strength: float
    language: str | None = None
    rules: ItemRules | None = None

    @property
    def personal(self) -> np.ndarray:
        return personalise(self.query, self.mean, self.strength)

    @property
    def fit(self) -> tuple[np.ndarray, float]:
        """The weights of a point's vector and of its reach, whose sum stands for `personal`.

        Reach takes the mean query's part, as a mean of many topics favours sentences about nothing.
        """
        left = self.query - self.strength * self.mean
        length = max(float(left @ left) ** 0.5, 1e-12)
        return (self.query - self.mean) / length, (1 - self.strength) / length


class Method(Protocol):
    def liked(self, prediction: Prediction) -> np.ndarray:
        """Whether each pair gets praise where its polarity is `auto`."""

    def choose(self, searches: Sequence[Search]) -> list[list[Point]]:
        """Each pair's candidates, best first."""

    def worded(self, candidates: Candidates, wordings: Wordings) -> list[Shown | None]: ...

    def quoted(self, candidates: Candidates, wordings: Wordings) -> list[Shown | None]:
        """Without the reader."""


def user_keywords(
    estimator: KeywordEstimator,
    searches: Sequence[Search],
    retrieved: Sequence[np.ndarray],
    among: Sequence[np.ndarray | None] = (),
) -> list[list[str]]:
    """Estimated from the mean of the query and the retrieved vectors (§5)."""
    sums = [s.query + found.sum(0) for s, found in zip(searches, retrieved, strict=True)]
    return estimator.estimate(unit(np.array(sums)), among)
