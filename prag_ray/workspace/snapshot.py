"""Some committed stages of a workspace, and the tables in them."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from prag_ray.data.events.sessions import EventLog
from prag_ray.data.items.catalogue import Catalogue
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.lineage import Lineage
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.embeddings import Embeddings
from prag_ray.errors import Damaged, UserError
from prag_ray.evidence.mentions.verdicts import Clauses
from prag_ray.moderation.record import Record
from prag_ray.wording.remote.answers import Answers
from prag_ray.wording.remote.server import Server
from prag_ray.workspace.inventory import first_damaged
from prag_ray.workspace.plan import ANSWERS, MODELS, STAGES, WORDING, covers, recipe
from prag_ray.workspace.ranges import latest_range
from prag_ray.workspace.settings import Settings, resolve
from prag_ray.workspace.workspace import Workspace

#: The stages that may go on from what they have learned of earlier reviews.
LEARNED = ("retriever", "keywords", "topics", "mirror")


@dataclass(frozen=True)
class Snapshot:
    """A whole model, or what one stage reads. Any other stage is out of its reach."""

    root: Location
    settings: Settings
    stages: dict[str, str]
    live: tuple[Location, ...] = ()  # where the workspace of a registered version may stand
    earlier: "Snapshot | None" = None  # during a run, what may be reused or started from

    @classmethod
    def committed(
        cls, workspace: Workspace, settings: Settings, among: Container[str] = STAGES
    ) -> "Snapshot":
        """The stages as they stand, during a run."""
        stages = (stage for stage in STAGES if stage in among)
        current, earlier = workspace.current(stages, settings), workspace.earlier(settings)
        reader = workspace.current(["reader"], settings)
        last = cls(workspace.root, settings, earlier | reader) if earlier else None
        return cls(workspace.root, settings, current, earlier=last)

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
        fixed = {*MODELS[model].needs, *stages} - {"reader", "summaries"}
        for name in (name for name, value in settings.flat().items() if value != trained[name]):
            if covers(STAGES["reader"].settings, name):
                stages.pop("reader", None)
            if covers(("summaries",), name):
                stages.pop("summaries", None)
            if any(covers(STAGES[stage].settings, name) for stage in fixed):
                raise UserError(
                    f"{name}: the model was trained with another value. Change it in `prag run`."
                )
        if not stages.keys() >= set(MODELS[model].needed(settings)):
            raise UserError("explain.method: the model has no points. Change it in `prag run`.")
        return cls(workspace.root, settings, stages)

    @classmethod
    def every(
        cls,
        workspace: Workspace,
        config: str | None = None,
        changes: Mapping[str, Any] | None = None,
    ) -> dict[str, "Snapshot"]:
        """Each of the workspace's models."""
        if not (names := sorted(workspace.manifest["models"])):
            raise UserError(f"{workspace.root}: no trained model here. Use `prag run` first.")
        return {name: cls.complete(workspace, config, changes, name) for name in names}

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Snapshot, (self.root, self.settings, self.stages, self.live, self.earlier)

    def earlier_with(self, *stages: str) -> "Snapshot | None":
        return self.earlier if self.earlier and self.earlier.stages.keys() >= set(stages) else None

    def whole(self) -> "Snapshot":
        """These, unless one of their files is damaged."""
        for file in filter(None, map(first_damaged, map(self.folder, self.stages))):
            raise Damaged.of(file)
        return self

    def folder(self, stage: str) -> Location:
        return self.root / "stages" / stage / self.stages[stage]

    @property
    def wordings(self) -> Location:
        """Wordings outlive retraining, and `carry_wordings` takes them on to other reviews."""
        sections = (*WORDING, "explain.method")
        name = digest(
            self.stages["ingest"], self.stages.get("reader"), recipe(self.settings, sections)
        )
        return self.root / "stages" / "wordings" / name

    @property
    def version(self) -> str:
        """Changes when the answers can, other than by an editor's decision."""
        sections = ("explain", *WORDING) if "embed" in self.stages else ("sessions",)
        return digest(self.stages, recipe(self.settings, sections))

    @cached_property
    def record(self) -> Record:
        return Record(self.root, self.settings.moderation.approved_only, self.live)

    @property
    def decided(self) -> str | None:
        """Changes with the editors' decisions, and is None until there are any."""
        return self.record.rules().version

    @property
    def answers(self) -> Answers:
        return Answers(self.root / "stages" / ANSWERS)

    @property
    def server(self) -> Server | None:
        return Server(self.settings.remote, self.answers) if self.settings.remote.url else None

    @cached_property
    def corpus(self) -> Corpus:
        models = [self.folder(stage) for stage in LEARNED if stage in self.stages]
        return Corpus(self.folder("ingest"), models)

    @cached_property
    def lineage(self) -> Lineage:
        assert self.earlier
        return Lineage(self.earlier.corpus, self.corpus)

    @cached_property
    def embeddings(self) -> Embeddings:
        return Embeddings(self.folder("embed"), self.corpus)

    @cached_property
    def clauses(self) -> Clauses:
        return Clauses(self.folder("clauses"), self.corpus)

    @cached_property
    def log(self) -> EventLog:
        return EventLog(self.folder("events"))

    def parents(self) -> dict[str, str]:
        """Each variant's product, by the catalogue."""
        stage = next((name for name in ("titles", "items") if name in self.stages), None)
        return Catalogue.load(self.folder(stage)).parents if stage else {}

    @property
    def range(self) -> Location:
        """The folder of the latest catalogue, which may be newer than the model."""
        return latest_range([self.root, *filter(None, [self.record.home()])]) or self.folder(
            "items"
        )

    def titles(self) -> dict[str, str | None]:
        table = (
            (self.folder("items") / "items" / shard_file(0))
            .read_table(["item", "title"])
            .to_pydict()
        )
        return dict(zip(table["item"], table["title"], strict=True))
