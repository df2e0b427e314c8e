"""One command's work on a workspace: which stages are due, their progress, and their commits."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from prag_ray.data.storage.location import Location
from prag_ray.errors import Busy, Damaged, UserError
from prag_ray.runtime.tracking import Tracker
from prag_ray.workspace.plan import STAGES
from prag_ray.workspace.settings import Settings
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace

Counts = dict[str, Any]

RESULTS = ("manifest.json", "metrics.json", "report.html")  # that MLflow keeps a copy of

_DATA = {"ingest": "reviews", "events": "events"}  # what each of these stages reads
_LOG_SECONDS = 30  # between progress lines, where there is no terminal for a bar


class Run:
    def __init__(self, workspace: Workspace, config: str | None, changes: dict[str, Any]) -> None:
        self.workspace, self.asked = workspace, (config, changes)
        self.settings = workspace.settings(config, changes)
        self.console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self.tracker = Tracker(workspace, self.settings, partial(self.say, "warning"))
        self._connected = self._trial = False
        self._cleanup = ExitStack()

    @classmethod
    @contextmanager
    def on(
        cls, workspace: Workspace, config: str | None, changes: dict[str, Any]
    ) -> Iterator["Run"]:
        """The workspace's one writer."""
        with workspace.writing(), (run := cls(workspace, config, changes))._tracked(RESULTS):
            yield run
            workspace.remember(run.settings)
            for stage, file in workspace.damaged.items():
                mend = f"`prag {STAGES[stage].command}` makes it again"
                run.say("warning", f"{file} is damaged or missing. {mend}")

    @classmethod
    @contextmanager
    def reading(
        cls, workspace: Workspace, config: str | None, changes: dict[str, Any]
    ) -> Iterator["Run"]:
        """A run that commits no stage. It is a writer only for a moment, if it has new settings."""
        with (run := cls(workspace, config, changes))._tracked(()):
            yield run
        if run.settings != workspace.settings():
            try:
                with workspace.writing():
                    workspace.remember(workspace.settings(config, changes))
            except Busy:
                run.say("warning", "another run is writing, so these settings are not remembered")

    @contextmanager
    def _tracked(self, files: tuple[str, ...]) -> Iterator[None]:
        succeeded = False
        try:
            with self._cleanup:
                yield
            succeeded = True
        finally:
            self.tracker.finish(succeeded, files)

    @contextmanager
    def trying(self, settings: Settings) -> Iterator["Run"]:
        """A run with other settings, whose stages are not tracked and are forgotten afterwards."""
        self.connect()
        trial = copy(self)
        trial.settings, trial._trial = settings, True
        with self.workspace.trial():
            yield trial

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot.committed(self.workspace, self.settings)

    @property
    def log(self) -> Path:
        root = self.workspace.root
        return Path(root.path if root.is_local else tempfile.gettempdir(), "ray.log")

    def say(self, topic: str, text: str) -> None:
        self.console.print(f"{topic:<10} {text}")

    def connect(self) -> None:
        from prag_ray.runtime import cluster

        if not self._connected:
            self._cleanup.enter_context(cluster.logging_to(self.log))
            cluster.connect()
            self._connected = True

    @property
    def has_reviews(self) -> bool:
        """Also true before any data is there, so that the command asks for some."""
        return "ingest" in self.workspace.stages or not self.has_events

    @property
    def has_events(self) -> bool:
        return "events" in self.workspace.stages

    def require(self, *stages: str) -> None:
        """Refuses to go on unless the stages, and all before them, are current."""
        for stage in stages:
            self.require(*STAGES[stage].needs)
            if (data := _DATA.get(stage)) and stage not in self.workspace.stages:
                raise UserError(
                    f"{self.workspace.root}: this needs {data}, and has none. "
                    f"Use `prag run DIR --{data} FILE`, or `prag ingest` first."
                )
            if file := self.workspace.damaged.get(stage):
                raise Damaged.of(file)
            if not self.workspace.is_current(stage, self.settings):
                state = (
                    "was run with other settings"
                    if stage in self.workspace.stages
                    else "has not been run"
                )
                raise UserError(
                    f"{self.workspace.root}: the stage '{stage}' {state}. "
                    f"Use `prag {STAGES[stage].command}` first, or `prag run` for them all."
                )

    def stage(
        self,
        name: str,
        work: Callable[[Location], Counts],
        summary: Callable[[Counts], str],
        inputs: Any = None,
        **notes: Any,
    ) -> None:
        """Has `work` fill the stage's folder, unless that result is committed already."""
        self.require(*STAGES[name].needs)
        if self._trial and self.workspace.is_current(name, self.settings):
            return  # also where an update has carried it over
        fingerprint = self.workspace.fingerprint(name, self.settings, inputs)
        if self.workspace.stages.get(name, {}).get("fingerprint") == fingerprint:
            self.say(name, "up to date")
            return
        if not self._trial:
            self.workspace.require_room(name)
        if file := self.workspace.damaged.get(name):
            self.say("warning", f"{file} is damaged or missing, so the stage runs again")
        started = time.monotonic()
        counts = work(self.workspace.folder(name, fingerprint))
        curve, seconds = counts.pop("curve", ()), round(time.monotonic() - started, 1)
        record = {
            "fingerprint": fingerprint,
            "version": STAGES[name].version,
            "inputs": inputs,
            "counts": counts,
            "seconds": seconds,
        }
        self.workspace.commit(name, record | notes, self.settings)
        self.say(name, f"{summary(counts)} ({seconds:.0f} s)")
        if not self._trial:
            self.tracker.log(name, counts | {"seconds": seconds}, curve)

    @contextmanager
    def progress(self, topic: str) -> Iterator[Callable[[str, int, int], None]]:
        """Yields a function that shows a unit of work, how many are done, and their total."""
        columns = (
            TextColumn("{task.description}"),
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
        )
        terminal, logged = self.console.is_terminal, time.monotonic()
        with Progress(*columns, console=self.console, transient=True, disable=not terminal) as bar:
            task = bar.add_task(f"{topic:<10} starting", total=None)

            def show(unit: str, done: int, total: int) -> None:
                nonlocal logged
                bar.update(task, description=f"{topic:<10} {unit}", completed=done, total=total)
                if not terminal and time.monotonic() - logged > _LOG_SECONDS:
                    self.say(topic, f"{unit} {done:,}/{total:,}")
                    logged = time.monotonic()

            yield show
