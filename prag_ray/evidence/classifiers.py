"""Small classifiers that say whether a passage is evidence, and of which polarity.

They are fitted anew in each workspace, on its own encoder's vectors, so they suit any encoder.
Word features carry what sentence vectors blur, such as first person and leading connectives.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit

from prag_ray.data.storage.location import Location
from prag_ray.evidence.examples import Passage

FILE = "classifiers.safetensors"

_TOKEN = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?|\d+|[^\w\s]")
_WORD_FEATURES = 2**16
_WORD_SCALE = 1.5


class Verdicts(NamedTuple):
    quality: np.ndarray  # the chance of giving a reason about the item, and standing alone
    positive: np.ndarray  # the chance that the reason is praise


class Classifiers:
    """Four logistic regressions. Three learn from the bundled passages, one from the ratings."""

    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self._weights = weights

    @classmethod
    def fit(
        cls,
        passages: Sequence[Passage],
        vectors: np.ndarray,
        rated: Sequence[str],
        rated_vectors: np.ndarray,
        liked: np.ndarray,
    ) -> "Classifiers":
        """`rated` are passages of the data's own reviews, and `liked` their reviews' verdicts."""
        centre = vectors.mean(0)
        self = cls(
            {
                "centre": centre,
                "spread": np.sqrt(np.square(vectors - centre).sum(1).mean(keepdims=True)),
            }
        )
        features = self._features([passage.text for passage in passages], vectors)
        labels = np.array([passage.label for passage in passages])
        reason = np.isin(labels, ("praise", "complaint"))
        alone = labels != "dependent"
        self._weights |= {
            "reason": _regress(features[alone], reason[alone], 3),
            "alone": _regress(features[reason | ~alone], alone[reason | ~alone], 3),
            "praise": _regress(features[reason], labels[reason] == "praise", 5),
        }
        if min(liked.sum(), (~liked).sum()) >= 20:
            self._weights["liked"] = _regress(
                self._features(rated, rated_vectors), liked, 1, "balanced"
            )
        return self

    @classmethod
    def load(cls, folder: Location) -> "Classifiers":
        return cls((folder / FILE).read_arrays())

    def save(self, folder: Location) -> None:
        (folder / FILE).write_arrays(self._weights)

    @property
    def floor(self) -> float:
        """The encoder's mean cosine between unrelated sentences: 0.1 for some, 0.8 for others."""
        return float(np.square(self._weights["centre"]).sum())

    def judge(self, texts: Sequence[str], vectors: np.ndarray) -> Verdicts:
        features = self._features(texts, vectors)

        def logit(name: str) -> np.ndarray:
            weights = self._weights.get(name)
            return (
                np.zeros(len(texts)) if weights is None else features @ weights[:-1] + weights[-1]
            )

        return Verdicts(
            expit(logit("reason")) * expit(logit("alone")), expit(logit("praise") + logit("liked"))
        )

    def _features(self, texts: Sequence[str], vectors: np.ndarray) -> sparse.csr_matrix:
        from sklearn.feature_extraction.text import HashingVectorizer

        grams = HashingVectorizer(
            analyzer=_grams, n_features=_WORD_FEATURES, binary=True, dtype=np.float32
        )
        meaning = (vectors - self._weights["centre"]) / self._weights["spread"]
        return sparse.hstack(
            [sparse.csr_matrix(meaning), _WORD_SCALE * grams.transform(texts)], "csr"
        )


def _grams(text: str) -> list[str]:
    tokens = [
        "<",
        *("0" if t.isdigit() else t for t in _TOKEN.findall(text.lower().replace("’", "'"))),
    ]
    pairs = [" ".join(tokens[i : i + 2]) for i in range(len(tokens) - 1)]
    return [*tokens, *pairs, " ".join(tokens[:3]), f"length {len(tokens) // 5}"]


def _regress(
    features: sparse.csr_matrix, labels: np.ndarray, freedom: float, weights: str | None = None
) -> np.ndarray:
    """The coefficients, then the intercept."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(C=freedom, class_weight=weights, solver="liblinear", random_state=0)
    model.fit(features, labels)
    return np.append(model.coef_, model.intercept_).astype(np.float32)
