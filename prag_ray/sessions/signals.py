"""The fitted scorers, and what each says about one session."""

from collections.abc import Mapping
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np

from prag_ray.learn.scores import Scores
from prag_ray.sessions.config import HISTORY, SCORERS
from prag_ray.sessions.propensity import Propensity
from prag_ray.sessions.scorers.scorer import Basis, Scorer


def fit_scorer(name: str, basis: Basis, config: Any) -> Scorer:
    return import_module(f"prag_ray.sessions.scorers.{name}").fit(basis, config)


class Scorers:
    """Everything that is fitted on one log. `configs` are by scorer."""

    def __init__(self, basis: Basis, configs: Mapping[str, Any], gamma: float) -> None:
        self.basis, self.propensity = basis, Propensity(basis.log, basis.counts, gamma, basis.index)
        self.each = {name: fit_scorer(name, basis, configs[name]) for name in SCORERS}


class Signals(dict[str, Scores]):
    """Each scorer's scores for a session of known items, computed on first use."""

    def __init__(self, scorers: Scorers, session: np.ndarray) -> None:
        self._scorers, self.session = scorers, session[-HISTORY:].astype(np.int64)

    def __missing__(self, name: str) -> Scores:
        self[name] = self._scorers.each[name].scores(self.session)
        return self[name]

    @cached_property
    def scaled(self) -> tuple[Scores, Scores]:
        """SKNN's and GRU4Rec's scores, each from 0 to 1."""
        return _min_max(self["sknn"]), _min_max(self["gru4rec"])

    @cached_property
    def z(self) -> float:
        return self._scorers.propensity.of_history(self.session)


def _min_max(scores: Scores) -> Scores:
    low = scores.min()
    return (scores - low) / (scores.max() - low or np.float32(1))
