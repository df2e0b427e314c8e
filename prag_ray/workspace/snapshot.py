"""Assembles the trained parts from their stages' folders, in any process."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from prag_ray.data.events.sessions import EventLog
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.splits import TEST, TRAIN, VALID
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.config import Device
from prag_ray.errors import Damaged, UserError
from prag_ray.retrieve.marginal import Marginal, draw
from prag_ray.workspace.inventory import first_damaged
from prag_ray.workspace.plan import MODELS, STAGES, covers, recipe
from prag_ray.workspace.settings import Settings, resolve
from prag_ray.workspace.workspace import Workspace

if TYPE_CHECKING:  # torch loads only in the processes that compute
    from prag_ray.encode.embeddings import Embeddings
    from prag_ray.explain.explainer import Explainer
    from prag_ray.retrieve.histories import Scope
    from prag_ray.retrieve.retriever import Retriever
    from prag_ray.sessions.blends import Blends
    from prag_ray.sessions.config import Name
    from prag_ray.sessions.recommender import Recommender
    from prag_ray.sessions.signals import Scorers

#: The sessions that each of the two fits of the next-item models has seen.
FITTED_ON = {"gru4rec": (TRAIN,), "refit": (TRAIN, VALID)}


@dataclass(frozen=True)
class Snapshot:
    """Settings and fingerprints: small enough to send to every actor."""

    root: Location
    settings: Settings
    stages: dict[str, str]

    @classmethod
    def committed(cls, workspace: Workspace, settings: Settings) -> "Snapshot":
        """The stages as they stand, during a run."""
        return cls(workspace.root, settings, workspace.current(STAGES, settings))

    @classmethod
    def complete(
        cls,
        workspace: Workspace,
        config: str | None = None,
        changes: Mapping[str, Any] | None = None,
        model: str = "explainer",
    ) -> "Snapshot":
        """The last whole model. `config` and `changes` may change only how it answers."""
        if not (saved := workspace.manifest["models"].get(model)):
            flag = "--reviews" if model == "explainer" else "--events"
            raise UserError(
                f"{workspace.root}: no trained {model} here. Run `prag run DIR {flag} FILE` first."
            )
        trained = Settings.model_validate(saved["settings"]).flat()
        settings = resolve(saved["settings"], config, changes or {})
        stages = dict(saved["stages"])
        for name in (name for name, value in settings.flat().items() if value != trained[name]):
            if covers(STAGES["reader"].settings, name):
                stages.pop("reader", None)
            if any(covers(STAGES[stage].settings, name) for stage in MODELS[model].needs):
                raise UserError(
                    f"{name}: the model was trained with another value. Change it in `prag run`."
                )
        return cls(workspace.root, settings, stages)

    def whole(self) -> "Snapshot":
        """These, unless one of their files is damaged."""
        for file in filter(None, map(first_damaged, map(self.folder, self.stages))):
            raise Damaged.of(file)
        return self

    def folder(self, stage: str) -> Location:
        return self.root / "stages" / stage / self.stages[stage]

    @property
    def wordings(self) -> Location:
        """Wordings outlive retraining, as they depend only on the reviews, reader and check."""
        sections = ("reader", "check", "explain.method")
        name = digest(
            self.stages["ingest"], self.stages.get("reader"), recipe(self.settings, sections)
        )
        return self.root / "stages" / "wordings" / name

    @property
    def version(self) -> str:
        """Changes when the answers can."""
        sections = ("explain", "reader", "check") if "embed" in self.stages else ("sessions",)
        return digest(self.stages, recipe(self.settings, sections))

    def __getstate__(self) -> dict[str, object]:
        return {"root": self.root, "settings": self.settings, "stages": self.stages}

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus(self.folder("ingest"))

    @cached_property
    def embeddings(self) -> "Embeddings":
        from prag_ray.encode.embeddings import Embeddings

        return Embeddings(self.folder("embed"), self.corpus)

    @property
    def strength(self) -> float:
        return (self.folder("marginal") / "strength.json").read_json()

    @property
    def marginal_sample(self) -> np.ndarray:
        """The one that an update has kept, or else the seeded one."""
        if (kept := self.folder("marginal") / "sample.json").exists():
            return np.array(kept.read_json())
        owners = getattr(self.corpus, self.settings.retriever.tie)[self.corpus.evidence]
        return draw(np.unique(owners).astype(np.int64), self.settings.marginal, self.settings.seed)

    def test_sample(self, size: int) -> np.ndarray:
        """Rows of test reviews. A smaller sample is the start of a larger one."""
        tests = np.flatnonzero(self.corpus.part == TEST)
        return np.random.default_rng(self.settings.seed).permutation(tests)[:size]

    def titles(self) -> dict[str, str | None]:
        table = (self.folder("items") / "items" / shard_file(0)).read_table().to_pydict()
        return dict(zip(table["item"], table["title"], strict=True))

    def local_device(self) -> Device:
        """For work in this process, which may lack the GPU that the stages had."""
        import torch

        return (
            "cuda"
            if self.settings.compute.device == "cuda" and torch.cuda.is_available()
            else "cpu"
        )

    def retriever(
        self, scope: "Scope", device: Device = "cpu", mirror: bool = False
    ) -> "Retriever":
        from prag_ray.retrieve.histories import Histories
        from prag_ray.retrieve.retriever import Retriever

        config = self.settings.retriever.mirrored() if mirror else self.settings.retriever
        histories = Histories(self.corpus, self.embeddings, config, scope)
        return Retriever(
            self.folder("mirror" if mirror else "retriever"), histories, config, device
        )

    def marginal(self, retriever: "Retriever") -> Marginal:
        own = retriever.config.tie == self.settings.retriever.tie
        sample = self.marginal_sample if own else None
        return Marginal(retriever, self.settings.marginal, self.settings.seed, sample)

    def adapter(self) -> Path | None:
        """The workspace's own tuned adapter, or else the one that the settings name."""
        from prag_ray.wording.language_model import starting_adapter

        if "reader" in self.stages and self.settings.reader.tuned:
            return (self.folder("reader") / "adapter").local()
        return starting_adapter(self.settings.reader)

    def explainer(self, device: Device = "cpu", threads: int = 1) -> "Explainer":
        from prag_ray.evidence.points import Pools
        from prag_ray.explain.choosers import PaperChooser, PointChooser
        from prag_ray.explain.explainer import Explainer
        from prag_ray.retrieve.keywords import KeywordEstimator
        from prag_ray.wording.wordings import Wordings

        settings, retriever = self.settings, self.retriever("evidence", device)
        dimensions = self.embeddings.reviews.shape[1]
        estimator = KeywordEstimator(self.folder("keywords"), settings.keywords, dimensions, device)
        return Explainer(
            retriever,
            self.marginal(retriever),
            self.strength,
            PaperChooser(retriever.histories, estimator, settings.explain)
            if settings.explain.method == "paper"
            else PointChooser(
                Pools(self.folder("points"), self.corpus), estimator, settings.explain
            ),
            Wordings(
                self.wordings, settings.reader, settings.check, self.adapter(), device, threads
            ),
            settings.explain,
        )

    @cached_property
    def log(self) -> EventLog:
        return EventLog(self.folder("events"))

    @cached_property
    def choices(self) -> dict[str, Any]:
        """What was fitted or chosen on validation: `gamma`, `blends` and the `winner`."""
        return (self.folder("ranker") / "choices.json").read_json()

    @property
    def blends(self) -> "Blends":
        from prag_ray.sessions.blends import Blends

        return Blends(**self.choices["blends"])

    @property
    def served(self) -> "Name":
        model = self.settings.sessions.model
        if model == "ranker" and model not in self.choices["ndcg_at_20"]:
            raise UserError("sessions.model=ranker: the log is too small for one. Use auto.")
        return self.choices["winner"] if model == "auto" else model

    def scorers(self, fit: str, gamma: float) -> "Scorers":
        from prag_ray.sessions.signals import Scorers

        log, settings = self.log.sessions(*FITTED_ON[fit]), self.settings
        return Scorers(log, self.folder(fit), gamma, settings.sknn, settings.wknn)

    def recommender(self, fit: str = "refit") -> "Recommender":
        from prag_ray.sessions.ranker import Ranker
        from prag_ray.sessions.recommender import Recommender

        scorers, ranker = (
            self.scorers(fit, self.choices["gamma"]),
            Ranker.load(self.folder("ranker")),
        )
        return Recommender(self.log.items, scorers, self.blends, ranker, self.served)
