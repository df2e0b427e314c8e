"""The recommender and its parts as they are stored: small enough to send, and loaded on arrival."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from prag_ray.data.events.sessions import EventLog, Sessions
from prag_ray.data.splits import TRAIN, VALID
from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError
from prag_ray.learn.index import IN_MEMORY, Index
from prag_ray.sessions.affinity.model import Affinity, affinity_file
from prag_ray.sessions.blends import Blends
from prag_ray.sessions.config import SCORERS
from prag_ray.sessions.features import Slates
from prag_ray.sessions.ranker import Ranker
from prag_ray.sessions.recommender import Recommender
from prag_ray.sessions.scorers.scorer import Basis
from prag_ray.sessions.signals import Scorers
from prag_ray.sessions.slates import without_some
from prag_ray.workspace.snapshot import Snapshot

#: The sessions that each of the two fits of the next-item models has seen.
FITTED_ON = {"gru4rec": (TRAIN,), "refit": (TRAIN, VALID)}


def index_of(snapshot: Snapshot) -> Index:
    """Format 1 has none, so each process builds its own."""
    return Index(snapshot.folder("index")) if "index" in snapshot.stages else IN_MEMORY


@dataclass(frozen=True)
class StoredScorers:
    log: EventLog
    fit: str
    weights: Location
    affinity: Location | None
    configs: dict[str, Any]
    index: Index

    @classmethod
    def of(cls, snapshot: Snapshot, fit: str) -> "StoredScorers":
        configs = {name: getattr(snapshot.settings, name, None) for name in SCORERS}
        affinity = snapshot.folder("affinity") if "affinity" in snapshot.stages else None
        index = index_of(snapshot) if fit == "refit" else IN_MEMORY
        return cls(snapshot.log, fit, snapshot.folder(fit), affinity, configs, index)

    def load(self, gamma: float, hidden_by: int | None = None) -> tuple[Scorers, Slates]:
        """With a seed, some items are hidden as if they were new."""
        sessions, items = self.log.sessions(*FITTED_ON[self.fit]), len(self.log.items)
        if hidden_by is not None:
            shown = partial(without_some, sessions, items, hidden_by)
            sessions = Sessions(**self.index.get("shown", lambda: vars(shown())))
        scorers = Scorers(Basis(sessions, items, self.weights, self.index), self.configs, gamma)
        file = self.affinity and affinity_file(self.affinity, self.fit)
        return scorers, Slates(scorers, Affinity(file, scorers.basis) if file else None)


@dataclass(frozen=True)
class StoredRecommender:
    scorers: StoredScorers
    ranker: Location
    choices: dict[str, Any]  # made on validation: `gamma`, `blends`, the `winner`, what it `knows`
    model: str  # that serves
    welcomes: bool  # new products
    novelty: float

    @classmethod
    def of(cls, snapshot: Snapshot, fit: str = "refit") -> "StoredRecommender":
        folder, model = snapshot.folder("ranker"), snapshot.settings.sessions.model
        choices = (folder / "choices.json").read_json()
        if model == "ranker" and model not in choices["ndcg_at_20"]:
            raise UserError("sessions.model=ranker: the log is too small for one. Use auto.")
        served = choices["winner"] if model == "auto" else model
        welcomes = bool(choices.get("knows")) and model in ("auto", "ranker")
        return cls(
            StoredScorers.of(snapshot, fit),
            folder,
            choices,
            served,
            welcomes,
            snapshot.settings.sessions.novelty,
        )

    @property
    def blends(self) -> Blends:
        return Blends(**self.choices["blends"])

    def indexed(self, index: Index) -> "StoredRecommender":
        return replace(self, scorers=replace(self.scorers, index=index))

    def load(self) -> Recommender:
        scorers, slates = self.scorers.load(self.choices["gamma"])
        ranker = Ranker.load(self.ranker, self.novelty)
        return Recommender(scorers, slates, self.blends, ranker, self.model, self.welcomes)
