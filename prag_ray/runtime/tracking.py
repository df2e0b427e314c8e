"""Records a run in MLflow, from the driver only."""

import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from importlib import import_module
from itertools import starmap
from pathlib import Path
from typing import Any

from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError, cause
from prag_ray.runtime.environment import REAL_HOME
from prag_ray.runtime.own_store import ARTIFACTS, DATABASE, bring_along, logged_files
from prag_ray.workspace.settings import Settings
from prag_ray.workspace.workspace import Workspace

EXPERIMENT = "prag-ray"
QUOTING = ("report.html", "comparison")  # the files of a run that quote reviews


class Tracker:
    """The MLflow run starts with the first stage that does any work. A failure costs a warning.

    MLflow is called from a thread of its own, in order, so no stage waits for it.
    """

    def __init__(
        self, workspace: Workspace, settings: Settings, warn: Callable[[str], None]
    ) -> None:
        self._root, self._settings, self._warn = workspace.root, settings, warn
        self._homes = {str(self._root), *workspace.manifest.get("homes", ())}
        self._data = {_data_of(workspace.manifest), workspace.manifest.get("first_reviews")} - {
            None
        }
        self._client: Any = None
        self._run = ""
        self._failed, self._queue = False, ThreadPoolExecutor(1)

    def log(
        self, prefix: str, figures: Mapping[str, Any], curve: Sequence[Mapping[str, float]] = ()
    ) -> None:
        """Logs the numbers among `figures`, and the curve with its epochs as steps."""
        now = int(time.time() * 1000)
        rows = [
            (name, value, now, step)
            for step, point in [(0, figures), *enumerate(curve)]
            for name, value in _numbers(prefix, point)
        ]
        self._send(
            lambda: self._client.log_batch(
                self._run, list(starmap(_mlflow().entities.Metric, rows))
            )
        )

    def attach(self, file: Location, name: str) -> None:
        text = file.read_bytes().decode()
        self._send(lambda: self._client.log_text(self._run, text, name))

    def started(self) -> tuple[Any, str]:
        """The MLflow client and the id of the run. Here a failure is raised."""
        self._queue.submit(self._start).result()
        return self._client, self._run

    def delete_reports(self) -> set[str]:
        """Those of this workspace's earlier runs, as they quote reviews.

        Returns the places that MLflow knows this workspace by.
        """
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        ours, root = {str(self._root)}, self._root
        try:
            elsewhere = os.environ.get("MLFLOW_TRACKING_URI") and root.is_local
            for folder in logged_files(Path(root.path)) if elsewhere else ():
                for name in QUOTING:  # from before a server was named
                    Location.of(folder / name).remove()
            client, _ = self.started()
            for home, runs in self._runs_by_home().items():
                files = [
                    get_artifact_repository(run.info.artifact_uri, client.tracking_uri)
                    for run in runs
                ]
                if not self._is_ours(home, files):
                    continue
                ours.add(home)
                for of_run in files:
                    for file in of_run.list_artifacts():
                        if file.path in QUOTING:
                            of_run.delete_artifacts(file.path)
        except Exception as error:
            self._warn(f"reports in MLflow may still quote erased reviews: {cause(error)}")
        return ours

    def _runs_by_home(self) -> dict[str, list[Any]]:
        """In every experiment, deleted ones too, and from the newest."""
        client, homes = self._client, dict[str, list[Any]]()
        experiments = [e.experiment_id for e in _every(client.search_experiments, view_type=3)]
        query = {"filter_string": "tags.workspace != ''", "run_view_type": 3}
        for run in _every(client.search_runs, experiment_ids=experiments, **query):
            homes.setdefault(run.data.tags["workspace"], []).append(run)
        return homes

    def _is_ours(self, home: str, runs: Sequence[Any]) -> bool:
        """Whether this workspace stands there, or is known to have been moved from there.

        Any other that has had the same reviews gets a warning.
        """
        local = self._root.is_local and "://" not in home
        if home == str(self._root) or (local and Location.of(home).is_same(self._root)):
            return True
        if home in self._homes:
            with suppress(UserError, OSError):
                if not Workspace(home).stages:
                    return True
        elif not self._read_our_reviews(runs):
            return False
        self._warn(
            f"the reports of {home} in MLflow may quote erased reviews. Erase them in that "
            "workspace too or, if it is gone, delete its runs"
        )
        return False

    def _read_our_reviews(self, runs: Sequence[Any]) -> bool:
        """By the latest manifest among the runs' artifacts."""
        for files in runs:
            with suppress(Exception), tempfile.TemporaryDirectory() as scratch:
                manifest = Location.of(files.download_artifacts("manifest.json", scratch))
                return _data_of(manifest.read_json()) in self._data
        return False

    def finish(self, succeeded: bool, files: Sequence[Location]) -> None:
        """Attaches the files, and ends the run."""
        if self._queue.submit(lambda: self._run).result():
            for file in files:
                with suppress(OSError, UnicodeError):
                    self.attach(file, file.name)
            status = "FINISHED" if succeeded else "FAILED"
            self._send(lambda: self._client.set_terminated(self._run, status))
        self._queue.shutdown()

    def _send(self, call: Callable[[], object]) -> None:
        def guarded() -> None:
            try:
                if not self._failed:
                    # A server's credentials may be in HOME.
                    with REAL_HOME if os.environ.get("MLFLOW_TRACKING_URI") else nullcontext():
                        self._start()
                        call()
            except Exception as error:  # tracking must never cost the run
                self._failed = True
                self._warn(f"MLflow is not recording this run: {cause(error)}")

        self._queue.submit(guarded)

    def _start(self) -> None:
        if self._run:
            return
        uri, artifacts = os.environ.get("MLFLOW_TRACKING_URI"), None
        if not uri:
            if not self._root.is_local:
                raise LookupError("a workspace in an object store needs MLFLOW_TRACKING_URI")
            uri = f"sqlite:///{self._root.path}/{DATABASE}"
            artifacts = Path(self._root.path, ARTIFACTS).as_uri()
        self._client = client = _mlflow().MlflowClient(uri)
        if self._root.is_local:
            bring_along(Path(self._root.path))
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME", EXPERIMENT)
        found = client.get_experiment_by_name(name)
        experiment = found.experiment_id if found else client.create_experiment(name, artifacts)
        self._run = client.create_run(experiment, tags={"workspace": str(self._root)}).info.run_id
        params = [
            _mlflow().entities.Param(name, str(value))
            for name, value in self._settings.flat().items()
        ]
        client.log_batch(self._run, params=params)


def _mlflow() -> Any:
    """It takes seconds to import, which workers and runs that are up to date are spared."""
    return import_module("mlflow")


def _data_of(manifest: Mapping[str, Any]) -> str | None:
    """The hash of the file of reviews."""
    return manifest["stages"].get("ingest", {}).get("inputs", {}).get("reviews")


def _every(search: Callable[..., Any], **query: Any) -> Iterator[Any]:
    yield from (page := search(**query))
    while page.token:
        yield from (page := search(**query, page_token=page.token))


def _numbers(prefix: str, figures: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    for key, value in figures.items():
        # A key may quote a user's file, and one name that MLflow refuses would lose the batch.
        name = re.sub(r"[^\w.\- :]", "", f"{prefix}.{key}".replace("+", "_plus")).lstrip(".")[:250]
        if isinstance(value, Mapping):
            yield from _numbers(name, value)
        elif isinstance(value, int | float):
            yield name, float(value)
