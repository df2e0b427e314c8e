"""LightGBM's LambdaRank over each session's slate."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from prag_ray.data.storage.location import Location
from prag_ray.sessions.config import RankerConfig
from prag_ray.sessions.forest import Forest
from prag_ray.sessions.ranking import CUTOFF

FILE = "ranker.txt"
MIN_SLATES = 50

_DUMP = "trees.json"  # which spares a replica LightGBM's seconds and 40 MB. Format 1 has none


class Examples(NamedTuple):
    """Slates that hold a target, one after another."""

    features: np.ndarray
    sizes: np.ndarray
    labels: np.ndarray  # whether each row is a target


class Ranker:
    """`novelty` multiplies the odds of a product without events, which must be shown to get any."""

    def __init__(self, text: str, novelty: float = 1, dump: dict[str, Any] | None = None) -> None:
        model = dump or _dumped(text)
        self._text, self._trees, self.names = text, Forest(model), model["feature_names"]
        self._bonus = np.log(novelty) * (np.array(self.names) == "is_new")

    @classmethod
    def fit(
        cls,
        examples: Examples,
        names: Sequence[str],
        config: RankerConfig,
        seed: int,
        threads: int,
        share: float = 1,
    ) -> "Ranker":
        """It learns from the targets, and from that `share` of the other rows."""
        import lightgbm

        if share < 1:
            kept = examples.labels | (
                np.random.default_rng(seed).random(len(examples.labels)) < share
            )
            sizes = np.add.reduceat(kept, np.cumsum(examples.sizes) - examples.sizes, dtype=int)
            examples = Examples(examples.features[kept], sizes, examples.labels[kept])
        options = {
            "objective": "lambdarank",
            "lambdarank_truncation_level": max(round((CUTOFF + 10) * share), 12),
            "num_leaves": config.leaves,
            "learning_rate": config.learning_rate,
            "min_data_in_leaf": 100,
            "lambda_l2": 10,
            "feature_fraction": 0.5,
            "max_bin": 63,
            "deterministic": True,
            "force_col_wise": True,
            "seed": seed,
            "num_threads": threads,
            "verbosity": -1,
        }
        data = lightgbm.Dataset(
            examples.features, examples.labels * 1.0, group=examples.sizes, feature_name=list(names)
        )
        return cls(lightgbm.train(options, data, config.trees).model_to_string())

    @classmethod
    def load(cls, folder: Location, novelty: float) -> "Ranker | None":
        """None where the log was too small to train one."""
        if not (file := folder / FILE).exists():
            return None
        dump = (folder / _DUMP).read_json() if (folder / _DUMP).exists() else None
        return cls(file.read_bytes().decode(), novelty, dump)

    def save(self, folder: Location) -> None:
        (folder / FILE).write_bytes(self._text.encode())
        (folder / _DUMP).write_bytes(json.dumps(_dumped(self._text)).encode())

    def scores(self, features: np.ndarray) -> np.ndarray:
        return self._trees.scores(features)

    def chances(self, features: np.ndarray) -> np.ndarray:
        """They add up to 1, and none is 0."""
        logits = self.scores(features) + features @ self._bonus
        return (odds := np.exp(np.maximum(logits - logits.max(), -60))) / odds.sum()

    def credits(self, features: np.ndarray) -> np.ndarray:
        """What each feature adds to each row's score."""
        return self._trees.credits(features) + features * self._bonus


def _dumped(text: str) -> dict[str, Any]:
    import lightgbm

    return lightgbm.Booster(model_str=text).dump_model()
