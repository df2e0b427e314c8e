"""One command's work on a workspace: which stages are due, and their commits."""

import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from prag_ray.data.storage.location import Location
from prag_ray.errors import Busy, Damaged, UserError
from prag_ray.moderation.record import Record
from prag_ray.runtime.progress import Display
from prag_ray.runtime.tracking import Tracker
from prag_ray.workspace.plan import STAGES, VIEWS, upstream
from prag_ray.workspace.settings import Settings
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace

Counts = dict[str, Any]

RESULTS = ("metrics.json", "report.html")  # that MLflow keeps a copy of

_SPENT = "{requests:,} requests: {prompt_tokens:,} tokens in, {completion_tokens:,} out"
_DATA = {"ingest": "reviews", "events": "events"}  # what each of these stages reads


class Stopped(Exception):
    """Another stage has failed, or the run was interrupted."""


class Attempt(NamedTuple):
    """A stage that is due. `reads` are the stages that the plan lets it read."""

    stage: str
    inputs: Any
    reads: Snapshot
    out: Location
    started: float


class Run:
    """Several threads may run stages at once."""

    def __init__(self, workspace: Workspace, config: str | None, changes: dict[str, Any]) -> None:
        self.workspace, self.asked = workspace, (config, changes)
        self.settings, self._display = workspace.settings(config, changes), Display()
        self.say, self.progress = self._display.say, self._display.progress
        self.tracker = Tracker(workspace, self.settings, partial(self.say, "warning"))
        self._trial, self._held, self._cleanup = False, set[object](), ExitStack()
        self._lock, self._stopping = threading.RLock(), threading.Event()
        self._thread, self._asked_for = threading.current_thread(), list[Any]()
        self._spent = Counter[str]()
        self._only: Container[str] = STAGES
        self._cleanup.callback(self._display.close)

    @classmethod
    @contextmanager
    def on(
        cls, workspace: Workspace, config: str | None, changes: dict[str, Any]
    ) -> Iterator["Run"]:
        """The workspace's one writer."""
        with workspace.writing(), (run := cls(workspace, config, changes))._tracked(results=True):
            yield run
            workspace.release(run.settings)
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
        with (run := cls(workspace, config, changes))._tracked(results=False):
            yield run
        remembered = workspace.settings()
        if run.settings.model_copy(update={"moderation": remembered.moderation}) != remembered:
            try:
                with workspace.writing():
                    workspace.remember(workspace.settings(config, changes))
            except Busy:
                run.say("warning", "another run is writing, so these settings are not remembered")

    @contextmanager
    def _tracked(self, results: bool) -> Iterator[None]:
        succeeded, wanted = False, self.settings.moderation.approved_only
        try:
            if wanted is not None and (self.workspace.root / "manifest.json").exists():
                Record(self.workspace.root).require_approval(wanted)
            with self._cleanup:
                yield
            succeeded = True
        finally:
            if self._spent["requests"]:
                self.say("remote", _SPENT.format_map(self._spent))
                self.tracker.log("remote", self._spent)
            self.tracker.finish(succeeded, self._results() if results else [])

    def _results(self) -> list[Location]:
        """From the stages' own folders, as the files at the top may be the user's."""
        workspace = self.workspace
        made = (workspace.folder(VIEWS[n]) / n for n in RESULTS if VIEWS[n] in workspace.stages)
        return [workspace.root / "manifest.json", *made]

    @contextmanager
    def trying(self, settings: Settings) -> Iterator["Run"]:
        """A run with other settings, whose stages are not tracked and are forgotten afterwards."""
        trial = copy(self)
        trial.settings, trial._trial = settings, True
        with self.workspace.trial():
            yield trial

    @contextmanager
    def confined(self, *stages: str) -> Iterator[None]:
        """All other stages stay as they stand, due or not."""
        self._only = stages
        try:
            yield
        finally:
            self._only = STAGES

    @property
    def snapshot(self) -> Snapshot:
        with self._lock:
            return Snapshot.committed(self.workspace, self.settings)

    @property
    def log(self) -> Path:
        root = self.workspace.root
        return Path(root.path if root.is_local else tempfile.gettempdir(), "ray.log")

    def hold(self, context: Callable[[Path], AbstractContextManager[object]]) -> None:
        """Enters a context once, with the path of the log, until the run ends.

        The run's own thread does that, as the processes that a thread starts die with it.
        """
        self.check_wanted()
        if context not in self._held and threading.current_thread() is not self._thread:
            self._asked_for.append(context)
            while context not in self._held:
                self._stopping.wait(0.05)
                self.check_wanted()
        elif context not in self._held:
            self._cleanup.enter_context(context(self.log))
            self._held.add(context)

    def spend(self, usage: Mapping[str, int]) -> None:
        """Counts what a worker has asked of the remote reader."""
        with self._lock:
            self._spent.update(usage)

    def attend(self) -> None:
        """The run's own thread calls this often, while it waits for others."""
        while self._asked_for:
            self.hold(self._asked_for.pop())

    def stop(self) -> None:
        """No stage is committed after this."""
        with self._lock:
            self._stopping.set()

    def check_wanted(self) -> None:
        if self._stopping.is_set():
            raise Stopped

    @property
    def has_reviews(self) -> bool:
        """Also true before any data is there, so that the command asks for some."""
        stages = self.workspace.stages
        return "ingest" in stages or stages.keys().isdisjoint(("events", "titles"))

    @property
    def has_events(self) -> bool:
        return "events" in self.workspace.stages

    @property
    def has_sequences(self) -> bool:
        return self.has_events and not self.workspace.by_orders(self.settings)

    def require(self, *stages: str) -> None:
        """Refuses to go on unless the stages, and all before them, are current."""
        for stage in stages:
            self.require(*STAGES[stage].needed(self.settings))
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
        work: Callable[[Snapshot, Location], Counts],
        summary: Callable[[Counts], str],
        inputs: Any = None,
        **notes: Any,
    ) -> None:
        """Has `work` fill the stage's folder, unless that result is committed already."""
        if attempt := self.begin(name, inputs):
            self.commit(attempt, work(attempt.reads, attempt.out), summary, **notes)

    def begin(self, name: str, inputs: Any = None) -> Attempt | None:
        """None if the stage is up to date."""
        workspace = self.workspace
        if name not in self._only:
            return None
        with self._lock:
            self.check_wanted()
            self.require(*STAGES[name].needed(self.settings))
            if self._trial and workspace.is_current(name, self.settings):
                return None  # also where an update has carried it over
            fingerprint = workspace.fingerprint(name, self.settings, inputs)
            if workspace.stages.get(name, {}).get("fingerprint") == fingerprint:
                self.say(name, "up to date")
                return None
            if not self._trial:
                workspace.require_room(name)
            if file := workspace.damaged.get(name):
                self.say("warning", f"{file} is damaged or missing, so the stage runs again")
            reads = Snapshot.committed(workspace, self.settings, upstream(name))
        return Attempt(name, inputs, reads, workspace.folder(name, fingerprint), time.monotonic())

    def commit(
        self, attempt: Attempt, counts: Counts, summary: Callable[[Counts], str], **notes: Any
    ) -> None:
        name, curve = attempt.stage, counts.pop("curve", ())
        record = {
            "fingerprint": attempt.out.name,
            "version": STAGES[name].version,
            "inputs": attempt.inputs,
            "counts": counts,
            "seconds": (seconds := round(time.monotonic() - attempt.started, 1)),
        }
        with self._lock:
            self.check_wanted()
            self.workspace.commit(name, record | notes, self.settings)
            self.say(name, f"{summary(counts)} ({seconds:.0f} s)")
            if not self._trial:
                self.tracker.log(name, counts | {"seconds": seconds}, curve)
