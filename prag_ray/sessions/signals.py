"""The fitted parts, and what each says about one session."""

from functools import cached_property

import numpy as np

from prag_ray.data.events.sessions import Sessions
from prag_ray.data.storage.location import Location
from prag_ray.sessions.config import NeighboursConfig
from prag_ray.sessions.propensity import Propensity
from prag_ray.sessions.scorers.gru4rec import GruScorer
from prag_ray.sessions.scorers.neighbours import Neighbours

HISTORY = 200  # latest events of a session that are read


class Scorers:
    """Everything that is fitted on one log. All but GRU4Rec is counted afresh when it loads."""

    def __init__(
        self,
        log: Sessions,
        gru_folder: Location,
        gamma: float,
        sknn: NeighboursConfig,
        wknn: NeighboursConfig,
    ) -> None:
        self.log, self.sknn, self.wknn, self.gru = log, sknn, wknn, GruScorer(gru_folder)
        self.counts = np.bincount(log.items, minlength=len(self.gru.embeddings))
        self.shares = (self.counts / len(log.items)).astype(np.float32)
        self.unseen = np.flatnonzero(self.counts == 0)
        #: Each item's place by popularity, which orders items of equal score.
        self.order = np.argsort(np.argsort(-self.counts, kind="stable"))
        self.neighbours = Neighbours(log, len(self.counts))
        self.propensity = Propensity(log, self.counts, gamma)


class Signals:
    """Scores of every item, for a session of known items. Each is computed on first use."""

    def __init__(self, scorers: Scorers, session: np.ndarray) -> None:
        self.scorers, self.session = scorers, session[-HISTORY:].astype(np.int64)

    @cached_property
    def sknn(self) -> np.ndarray:
        return self._dense(*self.scorers.neighbours.sknn(self.session, self.scorers.sknn))

    @cached_property
    def wknn(self) -> np.ndarray:
        return self._dense(*self.scorers.neighbours.wknn(self.session, self.scorers.wknn))

    @cached_property
    def gru(self) -> np.ndarray:
        scores = self.scorers.gru.scores(self.session)
        scores[self.scorers.unseen] = scores.min()
        return scores

    @cached_property
    def scaled(self) -> tuple[np.ndarray, np.ndarray]:
        """SKNN's and GRU4Rec's scores, each from 0 to 1."""
        return _min_max(self.sknn), _min_max(self.gru)

    @cached_property
    def z(self) -> float:
        return self.scorers.propensity.of_history(self.session)

    def _dense(self, items: np.ndarray, scores: np.ndarray) -> np.ndarray:
        dense = np.zeros(len(self.scorers.counts), np.float32)
        dense[items] = scores
        return dense


def _min_max(scores: np.ndarray) -> np.ndarray:
    low = scores.min()
    return (scores - low) / (scores.max() - low or np.float32(1))
