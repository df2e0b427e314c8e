"""Keeps a replica on the latest model of a workspace or of the registry."""

import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, TypeVar

from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError
from prag_ray.runtime import registry
from prag_ray.workspace.settings import Settings
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace

T = TypeVar("T")
R = TypeVar("R")


class Release(NamedTuple):
    version: str
    models: dict[str, Snapshot]  # `explainer`, `recommender`, or both

    @property
    def settings(self) -> Settings:
        return next(iter(self.models.values())).settings


@dataclass(frozen=True)
class Origin:
    """Where models come from, and the settings to lay over theirs."""

    uri: str
    tracking_uri: str | None
    config: str | None
    changes: Mapping[str, Any]

    @classmethod
    def of(cls, uri: str, config: str | None, changes: Mapping[str, Any]) -> "Origin":
        if config and (file := Location.of(config)).is_file():
            config = str(file)  # replicas start in other folders
        if not uri.startswith(registry.SCHEME):
            return cls(uri if "://" in uri else str(Location.of(uri)), None, config, changes)
        if not (tracking_uri := os.environ.get("MLFLOW_TRACKING_URI")):
            raise UserError(
                f"{uri}: no registry is named. Set MLFLOW_TRACKING_URI to your server, "
                "or to sqlite:///DIR/mlflow.db for a workspace's own."
            )
        if (path := tracking_uri.removeprefix("sqlite:///")) != tracking_uri:
            if not (file := Location.of(path)).exists():
                raise UserError(f"MLFLOW_TRACKING_URI: {file} does not exist. Correct the path.")
            tracking_uri = f"sqlite:///{file}"
        return cls(uri, tracking_uri, config, changes)

    def latest(self) -> Release:
        version, folder, live = (
            registry.fetch(self.uri, self.tracking_uri)
            if self.tracking_uri
            else (None, self.uri, ())
        )
        every = Snapshot.every(Workspace(folder), self.config, self.changes)
        models = {name: replace(snapshot, live=live) for name, snapshot in every.items()}
        return Release(
            version or digest([snapshot.version for snapshot in models.values()]), models
        )


class Loaded(NamedTuple, Generic[T]):
    version: str
    value: T | None  # None if the release has none of the wanted models
    key: object


class Follower(Generic[T]):
    """Builds each new model in a thread while the last one answers, then swaps them.

    `build` gets the release's models among `wanted`, and what it built before. If it reads the
    `catalogue`, it is also called for each new one.
    """

    def __init__(
        self,
        origin: Origin,
        wanted: tuple[str, ...],
        build: Callable[[dict[str, Snapshot], T | None], T],
        catalogue: bool = False,
    ) -> None:
        self._catalogue = catalogue
        self._origin, self._wanted, self._build = origin, wanted, build
        self._lock = threading.Lock()
        self.loaded = Loaded[T]("", None, None)
        self.problem: str | None = None
        seconds = self.refresh().settings.serve.poll_seconds
        threading.Thread(target=self._follow, args=(seconds,), daemon=True).start()

    def use(self, work: Callable[[T | None], R]) -> tuple[str, R]:
        """The version, and what `work` makes of its model.

        Shards load on demand, and a commit clears the old ones away. Work that misses one waits
        for the new model.
        """
        while True:
            loaded = self.loaded
            try:
                return loaded.version, work(loaded.value)
            except FileNotFoundError:
                self.refresh()
                if self.loaded.key == loaded.key:
                    raise

    def refresh(self) -> Release:
        with self._lock:
            release, value = self._origin.latest(), self.loaded.value
            models = {n: snapshot for n, snapshot in release.models.items() if n in self._wanted}
            key = [(m.root, m.version, self._catalogue and m.range) for m in models.values()]
            if key != self.loaded.key:
                value = (
                    self._build({n: m.whole() for n, m in models.items()}, value)
                    if models
                    else None
                )
            self.loaded, self.problem = Loaded(release.version, value, key), None
            return release

    def _follow(self, seconds: float) -> None:
        while True:
            time.sleep(seconds)
            try:
                self.refresh()
            except Exception as error:  # the model in hand goes on answering
                if str(error) != self.problem:
                    logging.getLogger("ray.serve").exception("Cannot load the latest model.")
                self.problem = str(error)
