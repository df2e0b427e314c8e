"""A workspace: immutable stage folders, the manifest that commits them, and the users' view."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from prag_ray.data.location import Location, digest
from prag_ray.encode.pretrained import identity
from prag_ray.errors import UserError
from prag_ray.pipeline.settings import Settings, names_a_model, resolve

FORMAT = 1

#: Each stage, in order, with the stages that it reads and the settings that change its result.
STAGES = {
    "ingest": ((), ("seed", "data")),
    "embed": (("ingest",), ("encoder",)),
    "retriever": (("embed",), ("retriever",)),
    "keywords": (("embed",), ("keywords",)),
    "marginal": (("retriever",), ("marginal",)),
    "points": (("embed",), ("points", "reader.languages")),
    "reader": ((), ("tuning", "reader.model", "reader.adapter", "explain.method")),
    "explain": (("marginal", "keywords", "points", "reader"), ("explain", "reader", "check")),
    "mirror": (("embed",), ("retriever",)),
    "evaluate": (("explain", "mirror"), ("evaluate",)),
    "report": (("evaluate",), ()),
}
#: Stages that are read if they are current, and otherwise done without.
OPTIONAL = ("reader", "mirror")
#: The stages that an explainer needs.
MODEL = ("ingest", "embed", "retriever", "keywords", "marginal", "points")
#: What users see at the top of the workspace, and the stage that it is copied from.
VIEWS = {
    "reviews": "ingest",
    "items": "ingest",
    "rejected": "ingest",
    "explanations": "explain",
    "metrics.json": "evaluate",
    "report.html": "report",
}


def covers(sections: Iterable[str], name: str) -> bool:
    """Whether the setting is, or lies in, one of the sections, and can change a result."""
    if name.endswith(".batch_tokens") or name == "tuning.drafts":
        return False
    return any(f"{name}.".startswith(f"{section}.") for section in sections)


def recipe(settings: Settings, sections: tuple[str, ...]) -> str:
    """A hash of what in those sections can change a result."""
    return digest(
        {
            name: identity(value) if names_a_model(name, value) else value
            for name, value in settings.flat().items()
            if covers(sections, name)
        }
    )


class Workspace:
    """The manifest holds `format`, `settings`, the committed `stages`, and `model`.

    `model` names the last complete set of the stages in `MODEL`, with its settings. Those folders
    stay while a rerun replaces them one by one, so that readers always have a whole model.
    """

    def __init__(self, uri: str | os.PathLike[str]) -> None:
        self.root = Location.of(uri)
        self._read()

    @property
    def stages(self) -> dict[str, dict[str, Any]]:
        return self.manifest["stages"]

    def settings(
        self, config: str | None = None, changes: Mapping[str, Any] | None = None
    ) -> Settings:
        return resolve(self.manifest["settings"], config, changes or {})

    def folder(self, stage: str, fingerprint: str | None = None) -> Location:
        """The stage's folder for that fingerprint, or for the committed one."""
        return self.root / "stages" / stage / (fingerprint or self.stages[stage]["fingerprint"])

    def owns(self, place: Location) -> bool:
        """Whether runs write at, or above, that place."""
        ours = [self.root / name for name in (*VIEWS, "stages")]
        return any(f"{place}/".startswith(f"{folder}/") for folder in ours)

    def fingerprint(self, stage: str, settings: Settings, inputs: Any = None) -> str:
        """Names the result of a stage, given the current stages that it reads."""
        needs, sections = STAGES[stage]
        upstream = self.current(needs, settings)
        return digest(stage, upstream, recipe(settings, sections), inputs)

    def current(self, stages: Iterable[str], settings: Settings) -> dict[str, str]:
        """The fingerprints of those among `stages` that are current."""
        return {s: self.stages[s]["fingerprint"] for s in stages if self.is_current(s, settings)}

    def is_current(self, stage: str, settings: Settings) -> bool:
        """Whether the stage, and all before it, were committed with these settings."""
        record = self.stages.get(stage)
        if record is None:
            return False
        return record["fingerprint"] == self.fingerprint(stage, settings, record["inputs"])

    def commit(self, stage: str, record: dict[str, Any], settings: Settings) -> None:
        """Makes the stage's folder the current one, and forgets the stages built on the old one."""
        replaced = {stage}
        for later, (needs, _) in STAGES.items():
            if replaced.intersection(needs):
                replaced.add(later)
        kept = {name: old for name, old in self.stages.items() if name not in replaced}
        self.manifest["stages"] = kept | {stage: record}
        self.remember(settings)
        for folder in (self.root / "stages" / stage).children():
            if folder.name not in self._in_use(stage):
                folder.remove()  # also what killed runs left

    def remember(self, settings: Settings) -> None:
        """Writes the manifest, then brings the other files into line with it."""
        self.manifest["settings"] = settings.model_dump(mode="json")
        if (stages := self.current((*MODEL, "reader"), settings)).keys() >= set(MODEL):
            self.manifest["model"] = {"stages": stages, "settings": self.manifest["settings"]}
        file = self.root / "manifest.json"
        before = file.read_json()
        if before != self.manifest:
            file.write_json(self.manifest)
        for stage in STAGES:
            for fingerprint in _fingerprints(before, stage) - self._in_use(stage):
                self.folder(stage, fingerprint).remove()
        self._refresh_views()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Creates the workspace if need be, and keeps other runs on this machine out of it."""
        new = not self.root.exists()
        if not (self.root / "manifest.json").exists():
            if taken := [name for name in (*VIEWS, "stages") if (self.root / name).exists()]:
                raise UserError(
                    f"{self.root}: not a workspace, and a run would replace its '{taken[0]}'. "
                    "Name a new or empty folder."
                )
            (self.root / "manifest.json").write_json(self.manifest)
        with self._lock():
            self._read()
            try:
                yield
            except UserError:
                if new and not self.stages:
                    self.root.remove()
                raise

    @contextmanager
    def _lock(self) -> Iterator[None]:
        if not self.root.is_local:
            yield
            return
        try:
            held = FileLock(Path(self.root.path, ".lock")).acquire(timeout=0)
        except Timeout:
            raise UserError(
                f"{self.root}: another run is writing here. Wait for it to end."
            ) from None
        with held:
            yield

    def _read(self) -> None:
        file = self.root / "manifest.json"
        if self.root.is_file():
            raise UserError(
                f"{self.root}: a file, not a workspace. Give a folder, then --reviews FILE."
            )
        try:
            self.manifest: dict[str, Any] = (
                file.read_json()
                if file.exists()
                else {"format": FORMAT, "settings": {}, "stages": {}}
            )
            newer = self.manifest["format"] > FORMAT
        except (ValueError, LookupError, TypeError):
            raise UserError(f"{file}: not a prag-ray manifest. Name another folder.") from None
        if newer:
            raise UserError(f"{file}: written by a later release of prag-ray. Upgrade to open it.")

    def _in_use(self, stage: str) -> set[str]:
        return _fingerprints(self.manifest, stage)

    def _refresh_views(self) -> None:
        """`views.json` is written last, so a copy that was cut short is made again."""
        note = self.root / "stages" / "views.json"
        shown = note.read_json() if note.exists() else {}
        for name, stage in VIEWS.items():
            view, wanted = self.root / name, self.stages.get(stage, {}).get("fingerprint")
            if shown.get(name) == wanted and view.exists() == bool(wanted):
                continue
            note.write_json(shown := shown | {name: None})
            view.remove()
            if wanted:
                (self.folder(stage) / name).copy_to(view)
                note.write_json(shown := shown | {name: wanted})


def _fingerprints(manifest: dict[str, Any], stage: str) -> set[str]:
    committed = manifest["stages"].get(stage, {}).get("fingerprint")
    return {committed, manifest.get("model", {}).get("stages", {}).get(stage)} - {None}
