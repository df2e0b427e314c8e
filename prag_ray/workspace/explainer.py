"""The explainer and its parts as they are stored: small enough to send, and loaded on arrival."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.encode.embeddings import Embeddings
from prag_ray.evidence.points import Pools
from prag_ray.evidence.topics.interests import Interests
from prag_ray.explain.by_points import PointMethod
from prag_ray.explain.config import ExplainConfig
from prag_ray.explain.explainer import Explainer
from prag_ray.explain.method import Method
from prag_ray.explain.paper import PaperMethod
from prag_ray.moderation.record import Record
from prag_ray.retrieve.config import KeywordConfig, MarginalConfig, RetrieverConfig
from prag_ray.retrieve.histories import Histories, Scope
from prag_ray.retrieve.keywords import KeywordEstimator
from prag_ray.retrieve.marginal import Marginal, draw
from prag_ray.retrieve.retriever import Retriever
from prag_ray.wording.config import CheckConfig, ReaderConfig
from prag_ray.wording.language_model import starting_adapter
from prag_ray.wording.remote.server import Server
from prag_ray.wording.wordings import Wordings
from prag_ray.workspace.snapshot import Snapshot


@dataclass(frozen=True)
class StoredRetriever:
    folder: Location
    embeddings: Embeddings
    config: RetrieverConfig

    @classmethod
    def of(cls, snapshot: Snapshot, mirror: bool = False) -> "StoredRetriever":
        config, stage = snapshot.settings.retriever, "mirror" if mirror else "retriever"
        return cls(
            snapshot.folder(stage), snapshot.embeddings, config.mirrored() if mirror else config
        )

    def load(self, scope: Scope, device: Device = "cpu") -> Retriever:
        histories = Histories(self.embeddings.corpus, self.embeddings, self.config, scope)
        return Retriever(self.folder, histories, self.config, device)


@dataclass(frozen=True)
class StoredMarginal:
    """A retriever with the mean that is taken out of its queries."""

    retriever: StoredRetriever
    config: MarginalConfig
    seed: int
    sample: np.ndarray
    strength: float

    @classmethod
    def of(cls, snapshot: Snapshot, mirror: bool = False) -> "StoredMarginal":
        """The sample is the one that an update has kept, or else the seeded one."""
        settings, corpus, folder = snapshot.settings, snapshot.corpus, snapshot.folder("marginal")
        retriever = StoredRetriever.of(snapshot, mirror)
        if not mirror and (folder / "sample.json").exists():
            sample = np.array((folder / "sample.json").read_json())
        else:
            owners = getattr(corpus, retriever.config.tie)[corpus.evidence]
            sample = draw(np.unique(owners).astype(np.int64), settings.marginal, settings.seed)
        strength = (folder / "strength.json").read_json()
        return cls(retriever, settings.marginal, settings.seed, sample, strength)

    def load(self, device: Device = "cpu") -> Marginal:
        retriever = self.retriever.load("evidence", device)
        return Marginal(retriever, self.config, self.seed, self.sample, self.strength)


@dataclass(frozen=True)
class StoredWordings:
    folder: Location
    reader: ReaderConfig
    check: CheckConfig
    tuned: Location | None  # the workspace's own adapter
    server: Server | None = None

    @classmethod
    def of(cls, snapshot: Snapshot) -> "StoredWordings":
        settings, own = snapshot.settings, "reader" in snapshot.stages
        tuned = snapshot.folder("reader") / "adapter" if own and settings.reader.tuned else None
        return cls(snapshot.wordings, settings.reader, settings.check, tuned, snapshot.server)

    def adapter(self) -> Path | None:
        return self.tuned.local() if self.tuned else starting_adapter(self.reader)

    def load(self, device: Device = "cpu", threads: int = 1) -> Wordings:
        adapter = None if self.server else self.adapter()
        return Wordings(self.folder, self.reader, self.check, adapter, device, threads, self.server)


@dataclass(frozen=True)
class StoredExplainer:
    marginal: StoredMarginal
    keywords: Location
    keyword_config: KeywordConfig
    points: Location | None  # None for the paper's method
    wordings: StoredWordings
    config: ExplainConfig
    record: Record

    @classmethod
    def of(cls, snapshot: Snapshot) -> "StoredExplainer":
        settings = snapshot.settings
        return cls(
            StoredMarginal.of(snapshot),
            snapshot.folder("keywords"),
            settings.keywords,
            snapshot.folder("points") if settings.explain.by_points else None,
            StoredWordings.of(snapshot),
            settings.explain,
            snapshot.record,
        )

    def load(self, device: Device = "cpu", threads: int = 1) -> Explainer:
        marginal = self.marginal.load(device)
        histories = marginal.retriever.histories
        corpus, dimensions = histories.corpus, histories.vectors.shape[1]
        estimator = KeywordEstimator(self.keywords, self.keyword_config, dimensions, device)
        method: Method = PaperMethod(histories, estimator, self.config)
        if self.points:
            pools = Pools(self.points, corpus)
            method = PointMethod(
                pools, Interests(self.points, pools.topics), estimator, self.config
            )
        return Explainer(marginal, method, self.wordings.load(device, threads), self.record)


def device_here(wanted: Device) -> Device:
    """For work in this process, which may lack the GPU that the stages had."""
    return "cuda" if wanted == "cuda" and torch.cuda.is_available() else "cpu"


def load_explainer(snapshot: Snapshot) -> Explainer:
    """For this process."""
    device = device_here(snapshot.settings.compute.device)
    return StoredExplainer.of(snapshot).load(device, torch.get_num_threads())
