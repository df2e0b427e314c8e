"""Records a run in MLflow, from the driver only."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from prag_ray.data.location import Location
from prag_ray.pipeline.settings import Settings

EXPERIMENT = "prag-ray"


class Tracker:
    """The MLflow run starts with the first stage that does any work. A failure costs a warning."""

    def __init__(self, root: Location, settings: Settings, warn: Callable[[str], None]) -> None:
        self._root, self._settings, self._warn = root, settings, warn
        self._client: Any = None
        self._run = ""
        self._failed = False

    def log(
        self, prefix: str, figures: Mapping[str, Any], curve: Sequence[Mapping[str, float]] = ()
    ) -> None:
        """Logs the numbers among `figures`, and the curve with its epochs as steps."""
        with self._guarded():
            if self._failed:
                return
            from mlflow.entities import Metric

            client, run = self.started()
            now = int(time.time() * 1000)
            metrics = [
                Metric(name, value, now, step)
                for step, point in [(0, figures), *enumerate(curve)]
                for name, value in _numbers(prefix, point)
            ]
            client.log_batch(run, metrics=metrics)

    def attach(self, file: Location) -> None:
        """Logs a table of the comparison."""
        with self._guarded():
            if not self._failed:
                client, run = self.started()
                client.log_text(run, file.read_bytes().decode(), f"comparison/{file.name}")

    def started(self) -> tuple[Any, str]:
        """The MLflow client and the id of the run. Here a failure is raised."""
        if not self._run:
            self._start()
        return self._client, self._run

    def delete_reports(self) -> None:
        """Those of this workspace's earlier runs, as they quote reviews."""
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        try:
            client, run_id = self.started()
            runs = client.search_runs(
                [client.get_run(run_id).info.experiment_id], run_view_type=3, max_results=50_000
            )
            for run in (run for run in runs if run.data.tags.get("workspace") == str(self._root)):
                files = get_artifact_repository(run.info.artifact_uri, client.tracking_uri)
                for file in files.list_artifacts():
                    if file.path in ("report.html", "comparison"):
                        files.delete_artifacts(file.path)
        except Exception as error:
            self._warn(f"reports in MLflow may still quote erased reviews: {cause(error)}")

    def finish(self, succeeded: bool) -> None:
        if not self._run or self._failed:
            return
        with self._guarded():
            for name in ("manifest.json", "metrics.json", "report.html"):
                if (self._root / name).exists():
                    self._client.log_text(
                        self._run, (self._root / name).read_bytes().decode(), name
                    )
            self._client.set_terminated(self._run, "FINISHED" if succeeded else "FAILED")

    def _start(self) -> None:
        from mlflow import MlflowClient
        from mlflow.entities import Param

        uri, artifacts = os.environ.get("MLFLOW_TRACKING_URI"), None
        if not uri:
            if not self._root.is_local:
                raise LookupError("a workspace in an object store needs MLFLOW_TRACKING_URI")
            uri = f"sqlite:///{self._root.path}/mlflow.db"
            artifacts = Path(self._root.path, "mlflow").as_uri()
        self._client = client = MlflowClient(uri)
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME", EXPERIMENT)
        found = client.get_experiment_by_name(name)
        experiment = found.experiment_id if found else client.create_experiment(name, artifacts)
        self._run = client.create_run(experiment, tags={"workspace": str(self._root)}).info.run_id
        params = [Param(name, str(value)) for name, value in self._settings.flat().items()]
        client.log_batch(self._run, params=params)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # tracking must never cost the run
            self._failed = True
            self._warn(f"MLflow is not recording this run: {cause(error)}")


def cause(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200].rstrip(".")


def _numbers(prefix: str, figures: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    for key, value in figures.items():
        name = f"{prefix}.{key}".lstrip(".").replace(",", "").replace("+", "_plus")
        if isinstance(value, Mapping):
            yield from _numbers(name, value)
        elif isinstance(value, int | float):
            yield name, float(value)
