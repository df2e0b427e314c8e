"""A workspace: immutable stage folders, the manifest that commits them, and the users' view."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.errors import Damaged, UserError
from prag_ray.workspace.folder import require_lasting, results_in, take_folder
from prag_ray.workspace.inventory import first_damaged, has_inventory, take_inventory
from prag_ray.workspace.lease import exclusive
from prag_ray.workspace.plan import JOBS, MODELS, STAGES, VIEWS, WORK, recipe
from prag_ray.workspace.ranges import latest_range
from prag_ray.workspace.settings import Settings, resolve
from prag_ray.workspace.views import Views

FORMAT = 2
PATIENCE = 1.5  # seconds
#: The stages that later ones of their kind draw on, or start from.
REUSED = (
    *("ingest", "embed", "clauses", "topics", "points"),
    *("retriever", "keywords", "marginal", "mirror"),
)


class Workspace:
    """The manifest holds `format`, `settings`, the committed `stages`, and `models`.

    `models` names the last complete set of stages of each of `MODELS`, with its settings. Those
    folders stay while a rerun replaces them one by one, so readers always have a whole model.

    It may also hold `homes`, where the workspace has stood; `first_reviews`, the hash of its
    reviews when it began to note them; `repairs`, which gives a stage that
    had a damaged file a new fingerprint; and `due` and `erasing`, what an update has yet to do.
    Until the explainer is whole again, `earlier` holds the records of the `REUSED` stages as they
    stood before the first was replaced, and their folders stay.
    """

    manifest: dict[str, Any]

    def __init__(self, uri: str | os.PathLike[str]) -> None:
        self.root, self._held = Location.of(uri).resolved(), False
        #: A damaged file of each committed stage that has one. Only a writer looks for them.
        self.damaged: dict[str, Location] = {}
        self._spoiled: set[str] = set()  # the earlier stages that have one
        #: Stages that the run in hand is still to commit.
        self.awaited: set[str] = set()
        self._check_lease: Callable[[], None] = lambda: None
        self._read()

    @property
    def stages(self) -> dict[str, dict[str, Any]]:
        return self.manifest["stages"]

    @property
    def edition(self) -> str:
        """Starts the names of jobs' folders. It changes with the models' reviews and events."""
        models = self.manifest["models"].values()
        return digest(
            sorted(m["stages"].get("ingest") or m["stages"].get("events", "") for m in models)
        )

    def settings(
        self, config: str | None = None, changes: Mapping[str, Any] | None = None
    ) -> Settings:
        return resolve(self.manifest["settings"], config, changes or {})

    def folder(self, stage: str, fingerprint: str | None = None) -> Location:
        """The stage's folder for that fingerprint, or for the committed one."""
        return self.root / "stages" / stage / (fingerprint or self.stages[stage]["fingerprint"])

    def require_room(self, stage: str) -> None:
        """Refuses if a file of the user's stands where the stage's views go."""
        views = self._views((self.root / "manifest.json").read_json())
        views.require_room(name for name in VIEWS if VIEWS[name] == stage)

    def fingerprint(
        self, stage: str, settings: Settings, inputs: Any = None, version: int | None = None
    ) -> str:
        """Names the result of a stage, given the current stages that it reads.

        `version` is that of the stage's code, and by default today's.
        """
        upstream = self.current(STAGES[stage].needs + STAGES[stage].uses, settings)
        return self._named(stage, upstream, settings, inputs, version)

    def earlier(self, settings: Settings) -> dict[str, str]:
        """The earlier stages that today's code and settings would have made alike, if undamaged."""
        records = self.manifest.get("earlier") or self._reused()
        found = {name: record["fingerprint"] for name, record in records.items()}
        for stage in (name for name in STAGES if name in REUSED and name in records):
            plan = STAGES[stage]
            read = [name for name in plan.needs + plan.uses if name in records]
            upstream = {name: records[name]["fingerprint"] for name in read}
            alike = self._named(stage, upstream, settings, records[stage]["inputs"])
            if (
                stage in self._spoiled
                or not found.keys() >= set(read)
                or (stage != "ingest" and alike != found[stage])
            ):
                del found[stage]
        return found if "ingest" in found else {}

    def release(self, settings: Settings) -> None:
        """Lets the earlier stages go, once the explainer that follows them is whole."""
        needed = MODELS["explainer"].needed(settings)
        if all(self.is_current(stage, settings) for stage in needed):
            self.manifest.pop("earlier", None)

    def current(self, stages: Iterable[str], settings: Settings) -> dict[str, str]:
        """The fingerprints of those among `stages` that are current."""
        return {s: self.stages[s]["fingerprint"] for s in stages if self.is_current(s, settings)}

    def is_current(self, stage: str, settings: Settings) -> bool:
        """Whether the stage, and all before it, were committed with these settings."""
        record = self.stages.get(stage)
        if record is None:
            return False
        inputs, version = record["inputs"], record.get("version", 1)
        return record["fingerprint"] == self.fingerprint(stage, settings, inputs, version)

    def commit(self, stage: str, record: dict[str, Any], settings: Settings) -> None:
        """Makes the stage's folder the current one, and forgets the stages built on the old one."""
        take_inventory(self.folder(stage, record["fingerprint"]))
        self.drop(stage)
        self.stages[stage] = record
        self.manifest.get("due", {}).pop(stage, None)
        self.damaged = {
            name: file
            for name, file in self.damaged.items()
            if name != stage and name in self.stages
        }
        if not self._held:
            self.remember(settings)
            self._sweep(stage)

    def forget(self, stage: str) -> None:
        """Gives up a stage for good, with the stages and the models that are built on it."""
        if stage in self.stages:
            self.drop(stage)
            models = self.manifest["models"]
            self.manifest["models"] = {n: m for n, m in models.items() if stage not in m["stages"]}

    @contextmanager
    def together(self, settings: Settings) -> Iterator[None]:
        """The stages that are committed inside take effect all at once, or not at all."""
        if self._held:  # by an outer one
            yield
            return
        before, self._held = deepcopy(self.manifest), True
        try:
            yield
            self.remember(settings)
        except (UserError, OSError):
            self.manifest = before
            raise
        finally:
            self._held = False
            for stage in (name for name in STAGES if STAGES[name].command == "ingest"):
                self._sweep(stage)

    @contextmanager
    def trial(self) -> Iterator[None]:
        """The stages that are committed inside never reach the stored manifest."""
        before, self._held = deepcopy(self.manifest), True
        try:
            yield
            made = [s for s in self.stages if self.stages[s] != before["stages"].get(s)]
        finally:
            self.manifest, self._held = before, False
        for stage in made:
            self._sweep(stage)

    def remember(self, settings: Settings) -> None:
        """Writes the manifest, and brings the other files into line with it."""
        stored = settings.model_dump(mode="json", exclude={"moderation"})  # the decisions hold it
        self.manifest |= {"format": FORMAT, "settings": stored}
        for name, model in MODELS.items():
            stages = self.current(model.needs + model.uses, settings)
            old = self.manifest["models"].get(name, {}).get("stages", {})
            if "summaries" in old.keys() - stages.keys():  # pages must not lose them meanwhile
                if old.get("points") == stages.get("points"):
                    stages["summaries"] = old["summaries"]
                elif "summaries" in self.awaited:
                    continue
            if self._is_whole(name, stages, settings):
                whole = {"stages": stages, "settings": self.manifest["settings"]}
                self.manifest["models"][name] = whole
        last = self.manifest["models"].get("recommender", {"stages": ["events"]})
        if "ingest" in self.stages and "events" not in last["stages"]:
            del self.manifest["models"]["recommender"]  # a mere catalogue, which has gained reviews
        self._check_lease()
        file = self.root / "manifest.json"
        before = file.read_json()
        wanted = {
            n: s
            for n, s in (self._sources(self.manifest) | self._ranged()).items()
            if VIEWS[n] not in self.damaged
        }
        with self._views(before).refreshing(wanted):
            if before != self.manifest:
                file.write_json(self.manifest)
        for stage in STAGES:
            for fingerprint in _fingerprints(before, stage) - self._in_use(stage):
                self.folder(stage, fingerprint).remove()

    def by_orders(self, settings: Settings) -> bool:
        """Whether the log's order means nothing, so that no model of sequences is trained."""
        orders = self.stages.get("events", {}).get("counts", {}).get("orders")
        return bool(orders) and settings.sessions.model == "auto"

    def _is_whole(self, model: str, stages: Mapping[str, str], settings: Settings) -> bool:
        needed = set(MODELS[model].needed(settings))
        if model == "recommender" and self.stages.keys() & {"events", "ingest"}:
            needed |= {"baskets"} if self.by_orders(settings) else {"ranker", "refit"}
            needed |= self.awaited & {"baskets", "index"}
        return stages.keys() >= needed

    @contextmanager
    def writing(self, briefly: bool = False) -> Iterator[None]:
        """Creates the workspace if need be, and keeps other writers out of it.

        A writer waits a moment for one that is there only `briefly`, which looks for no damage.
        """
        require_lasting(root := self.root)
        manifest = root / "manifest.json"
        restore = None if manifest.exists() else take_folder(root)
        refusal = f"{root}: another run is writing here. Wait for it to end."
        with exclusive(root, refusal, 0 if briefly else PATIENCE) as self._check_lease:
            self._read()
            try:
                if not manifest.exists():
                    manifest.write_json(self.manifest)
                if not briefly:
                    self._inspect()
                yield
            except (UserError, OSError):
                if restore and not Workspace(root.uri).stages:
                    self._check_lease()
                    restore()
                raise

    def _inspect(self) -> None:
        """Notes where the workspace stands, and which of its stages are damaged."""
        if "homes" not in self.manifest and (ingested := self.stages.get("ingest")):
            self.manifest["first_reviews"] = ingested["inputs"]["reviews"]
        if str(self.root) not in (homes := self.manifest.setdefault("homes", [])):
            homes.append(str(self.root))
        self.damaged = {}
        for stage in self.stages:
            if file := first_damaged(folder := self.folder(stage)):
                self.damaged[stage] = file  # under a new fingerprint, it and all after it are due
                self.manifest.setdefault("repairs", {})[stage] = digest(folder.name)
            if folder.exists() and not has_inventory(folder):
                take_inventory(folder)
        earlier = self.manifest.get("earlier", {})
        self._spoiled = {
            stage
            for stage in REUSED
            if stage in earlier and first_damaged(self.folder(stage, earlier[stage]["fingerprint"]))
        } | (set() if earlier else set(self.damaged))
        if file := self.damaged.get("erased"):
            raise UserError(
                f"{file}: damaged or missing, and without it erased reviews would come back. "
                "Restore it from a copy, or start a new workspace and erase them there."
            )

    def _read(self) -> None:
        file = self.root / "manifest.json"
        if self.root.is_file():
            raise UserError(
                f"{self.root}: a file, not a workspace. Give a folder, then --reviews FILE."
            )
        empty: dict[str, Any] = {"format": FORMAT, "settings": {}, "stages": {}, "models": {}}
        try:
            self.manifest = file.read_json() if file.exists() else empty
            if self.manifest["format"] > FORMAT:
                raise UserError(
                    f"{file}: written by a later release of prag-ray. Upgrade to open it."
                )
            if self.manifest.keys() >= empty.keys():
                return
        except (Damaged, LookupError, TypeError):
            pass
        raise UserError(
            f"{file}: damaged, or not a prag-ray manifest. Restore it, or name another folder."
        )

    def _sources(self, manifest: dict[str, Any]) -> dict[str, Location | None]:
        stages = manifest["stages"]
        lacking = () if "topics" in stages else ("mentions",)  # as the points of format 1 do
        return {
            name: self.folder(stage, stages[stage]["fingerprint"]) / name
            if stage in stages and name not in lacking
            else None
            for name, stage in VIEWS.items()
        }

    def _ranged(self) -> dict[str, Location | None]:
        return {"items": own / "items"} if (own := latest_range([self.root])) else {}

    def _views(self, stored: dict[str, Any]) -> Views:
        return Views(self.root, self._sources(stored), self._ranged())

    def sweep(self, erasing: bool) -> None:
        """Removes all that is not committed, such as the finished shards of a killed job."""
        for folder in (self.root / "stages").children():
            if folder.name in STAGES:
                self._sweep(folder.name)
            elif folder.name in WORK and erasing:
                folder.remove()
        for home in (self.root / "stages" / JOBS).children() if erasing else ():
            for job in home.children():
                if not job.name.startswith(self.edition):  # the others have read no erased review
                    job.remove()

    def drop(self, stage: str) -> None:
        """Takes the stage, and those built on it, out of the manifest."""
        dropped = {stage}
        for later, plan in STAGES.items():
            if dropped.intersection(plan.needs + plan.uses):
                dropped.add(later)
        if dropped & self.stages.keys() & set(REUSED) and "embed" in self.stages:
            self.manifest.setdefault("earlier", self._reused())
        self.manifest["stages"] = {n: old for n, old in self.stages.items() if n not in dropped}

    def _reused(self) -> dict[str, dict[str, Any]]:
        """With the erasures that they were made under."""
        return {
            name: {"fingerprint": record["fingerprint"], "inputs": record["inputs"]}
            for name, record in self.stages.items()
            if name in (*REUSED, "erased")
        }

    def _named(
        self,
        stage: str,
        upstream: Mapping[str, str],
        settings: Settings,
        inputs: Any,
        version: int | None = None,
    ) -> str:
        plan = STAGES[stage]
        name = digest(stage, upstream, recipe(settings, plan.settings), inputs)
        remakes = version or plan.version, self.manifest.get("repairs", {}).get(stage)
        return name if remakes == (1, None) else digest(name, remakes)

    def _sweep(self, stage: str) -> None:
        """Removes what failed or killed runs left."""
        self._check_lease()
        stored = _fingerprints((self.root / "manifest.json").read_json(), stage)
        for folder in results_in(self.root / "stages" / stage):
            if folder.name not in stored:
                folder.remove()

    def _in_use(self, stage: str) -> set[str]:
        return _fingerprints(self.manifest, stage)


def _fingerprints(manifest: dict[str, Any], stage: str) -> set[str]:
    records = (manifest.get(key, {}).get(stage, {}) for key in ("stages", "earlier"))
    modelled = (model["stages"].get(stage) for model in manifest["models"].values())
    return {*(record.get("fingerprint") for record in records), *modelled} - {None}
