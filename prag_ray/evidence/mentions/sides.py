"""Whether a clause praises or faults: by the tagger, its review's rating, and its words.

The words' weights are learned from the workspace's own clauses, so that a word such as "muddy" or
"grindy" gets the side that it has in this catalogue.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from prag_ray.data.reviews.ratings import Scale
from prag_ray.evidence.stems import NEGATION, plain_words, stem

GOOD, BAD = 2.5, -3.0  # log odds that the highest and the lowest rating add
OWN = 1.2  # the weight of the words
TAUGHT = 1.5  # log odds from which a clause teaches its words
LEAST = 20  # such clauses on each side

_FEATURES = 2**16
_NEGATED = 4  # words after a negation


class Sides(NamedTuple):
    scale: Scale
    neutral: float
    words: np.ndarray

    @classmethod
    def fit(
        cls,
        scale: Scale,
        neutral: float,
        texts: Sequence[str],
        praise: np.ndarray,
        ratings: np.ndarray,
    ) -> "Sides":
        """`praise` is the tagger's log odds for each text."""
        from sklearn.linear_model import LogisticRegression

        self = cls(scale, neutral, np.zeros(_FEATURES, np.float32))
        odds = praise + self._prior(ratings)
        sure = np.abs(odds) >= TAUGHT
        if min((odds[sure] > 0).sum(), (odds[sure] < 0).sum()) >= LEAST:
            model = LogisticRegression(
                C=3,
                class_weight="balanced",
                fit_intercept=False,
                solver="liblinear",
                random_state=0,
            )
            self.words[:] = model.fit(_features(texts)[sure], odds[sure] > 0).coef_[0]
        return self

    def odds(self, texts: Sequence[str], praise: np.ndarray, ratings: np.ndarray) -> np.ndarray:
        """Log odds of praise. A clear clause outweighs any rating."""
        own = _features(texts) @ self.words if len(texts) else 0
        return praise + self._prior(ratings) + OWN * own

    def leaning(self, ratings: np.ndarray) -> np.ndarray:
        """From −1 at the lowest rating, through 0 at the neutral one, to 1 as far above it."""
        reach = max(min(self.neutral - self.scale.low, self.scale.high - self.neutral), 1e-9)
        return np.clip((ratings - self.neutral) / reach, -1, 1)

    def _prior(self, ratings: np.ndarray) -> np.ndarray:
        return np.interp(self.leaning(ratings), (-1, 0, 1), (BAD, 0, GOOD))


def _features(texts: Sequence[str]) -> sparse.csr_matrix:
    from sklearn.feature_extraction.text import HashingVectorizer

    hashing = HashingVectorizer(
        analyzer=_grams, n_features=_FEATURES, binary=True, dtype=np.float32
    )
    return hashing.transform(texts)


def _grams(text: str) -> list[str]:
    stems, reach = [], 0
    for word in plain_words(text):
        stems.append("not " * (reach > 0) + stem(word))
        reach = _NEGATED if NEGATION.fullmatch(word) else reach - 1
    return [*stems, *(f"{a}+{b}" for a, b in pairwise(stems))]
