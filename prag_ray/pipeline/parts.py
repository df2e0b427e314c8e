"""Assembles the trained parts from their stages' folders, in any process."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from prag_ray.data.catalogue import Catalogue
from prag_ray.data.location import Location, digest
from prag_ray.encode.config import Device
from prag_ray.errors import UserError
from prag_ray.pipeline.settings import Settings, resolve
from prag_ray.pipeline.workspace import MODEL, STAGES, Workspace, recipe

if TYPE_CHECKING:  # torch loads only in the processes that compute
    from prag_ray.encode.embeddings import Embeddings
    from prag_ray.explain.explainer import Explainer
    from prag_ray.retrieve.histories import Scope
    from prag_ray.retrieve.retriever import Retriever


@dataclass(frozen=True)
class Parts:
    """Settings and fingerprints: small enough to send to every actor."""

    root: Location
    settings: Settings
    stages: dict[str, str]

    @classmethod
    def committed(cls, workspace: Workspace, settings: Settings) -> "Parts":
        """The stages as they stand, during a run."""
        stages = {name: record["fingerprint"] for name, record in workspace.stages.items()}
        return cls(workspace.root, settings, stages)

    @classmethod
    def complete(
        cls,
        workspace: Workspace,
        config: str | None = None,
        changes: Mapping[str, Any] | None = None,
    ) -> "Parts":
        """The last whole model. `config` and `changes` may change only how it explains."""
        if "model" not in workspace.manifest:
            raise UserError(
                f"{workspace.root}: no trained model here. Run `prag run DIR --reviews FILE` first."
            )
        saved = workspace.manifest["model"]
        trained = Settings.model_validate(saved["settings"]).flat()
        settings = resolve(saved["settings"], config, changes or {})
        fixed = {section for stage in MODEL for section in STAGES[stage][1]}
        for name, value in settings.flat().items():
            if name.partition(".")[0] in fixed and value != trained[name]:
                raise UserError(
                    f"{name}: the model was trained with another value. Change it in `prag run`."
                )
        return cls(workspace.root, settings, saved["stages"])

    def folder(self, stage: str) -> Location:
        return self.root / "stages" / stage / self.stages[stage]

    @property
    def wordings(self) -> Location:
        """Wordings outlive retraining, as they depend only on the reviews, reader and check."""
        name = digest(self.stages["ingest"], recipe(self.settings, ("reader", "check")))
        return self.root / "stages" / "wordings" / name

    def __getstate__(self) -> dict[str, object]:
        return {"root": self.root, "settings": self.settings, "stages": self.stages}

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.folder("ingest"))

    @cached_property
    def embeddings(self) -> "Embeddings":
        from prag_ray.encode.embeddings import Embeddings

        return Embeddings(self.folder("embed"))

    def retriever(self, scope: "Scope", device: Device = "cpu") -> "Retriever":
        from prag_ray.retrieve.histories import Histories
        from prag_ray.retrieve.retriever import Retriever

        config = self.settings.retriever
        histories = Histories(self.catalogue, self.embeddings, config, scope)
        return Retriever(self.folder("retriever"), histories, config, device)

    def explainer(self, device: Device = "cpu", threads: int = 1) -> "Explainer":
        from prag_ray.explain.choosers import PaperChooser, PointChooser
        from prag_ray.explain.explainer import Explainer
        from prag_ray.explain.keywords import KeywordEstimator
        from prag_ray.explain.wordings import Wordings
        from prag_ray.retrieve.marginal import Marginal

        settings, retriever = self.settings, self.retriever("evidence", device)
        dimensions = self.embeddings.reviews.shape[1]
        estimator = KeywordEstimator(self.folder("keywords"), settings.keywords, dimensions, device)
        return Explainer(
            retriever,
            Marginal(retriever, settings.marginal, settings.seed),
            (self.folder("marginal") / "strength.json").read_json(),
            PaperChooser(retriever.histories, estimator, settings.explain)
            if settings.explain.method == "paper"
            else PointChooser(self.catalogue, self.embeddings, estimator, settings.explain),
            Wordings(self.wordings, settings.reader, settings.check, device, threads),
        )
