"""Models in MLflow's registry. A registered version is a workspace with only what serving reads."""

import os
import re
import tempfile
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from prag_ray.data.storage.cache import cached
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError, cause
from prag_ray.runtime.environment import transferring
from prag_ray.runtime.own_store import artifacts_of
from prag_ray.runtime.run import Run
from prag_ray.workspace.ranges import latest_range
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace

SCHEME = "models:/"
LOADER = "prag_ray.pyfunc"  # registered versions name it, so it stays

_UNREAD = {
    *("passages", "held_out", "mentions", "left_out", "rejected", "rejected_events", "events"),
    *("done", "fit", "tries"),
}


class Registration(NamedTuple):
    name: str
    alias: str | None

    @classmethod
    def parse(cls, text: str) -> "Registration":
        if not (found := re.fullmatch(r"(\w[\w.-]*)(?:@(?!(?i:latest|v\d+)$)([\w-]+))?", text)):
            raise UserError(
                f"--register {text}: write NAME or NAME@ALIAS, in letters, digits, - and _. "
                "MLflow keeps the aliases latest and v1, v2 … for itself."
            )
        return cls(found[1], found[2])


def register(run: Run, wanted: Registration) -> None:
    """A model that is the latest version already only gets the alias."""
    run.workspace.remember(run.settings)
    models = run.workspace.manifest["models"]
    tags = {
        "workspace": str(run.workspace.root),
        "content": digest(
            [Snapshot.complete(run.workspace, model=m).version for m in sorted(models)]
        ),
        "reviews": models.get("explainer", {}).get("stages", {}).get("ingest", ""),
        "loader": LOADER,
    }
    if decided := run.snapshot.decided:
        tags["decisions"] = decided
    try:
        client, run_id = run.tracker.started()
        if not client.search_registered_models(f"name = '{wanted.name}'"):
            client.create_registered_model(wanted.name)
        if not (version := _latest(client, wanted.name)) or version.tags != version.tags | tags:
            with tempfile.TemporaryDirectory() as folder:
                _bundle(run, Location.of(folder))
                _describe(
                    Path(folder), run_id, "recommend" if "recommender" in models else "explain"
                )
                with transferring():
                    client.log_artifacts(run_id, folder, "model")
            source = f"{client.get_run(run_id).info.artifact_uri}/model"
            version = client.create_model_version(wanted.name, source, run_id, tags)
        if wanted.alias:
            client.set_registered_model_alias(wanted.name, wanted.alias, version.version)
    except Exception as error:  # of MLflow, its database or its artifact store
        raise UserError(
            f"--register {wanted.name}: the run is complete, but MLflow failed ({cause(error)}). "
            "Mend that and run the command again."
        ) from None
    uri = SCHEME + wanted.name + (f"@{wanted.alias}" if wanted.alias else f"/{version.version}")
    prefix = (
        ""
        if os.environ.get("MLFLOW_TRACKING_URI")
        else f"MLFLOW_TRACKING_URI={client.tracking_uri} "
    )
    run.say("register", f"version {version.version}. Serve it with: {prefix}prag serve {uri}")


def fetch(uri: str, tracking_uri: str) -> tuple[str, Path, tuple[Location, ...]]:
    """The version that the URI names now, as `NAME/NUMBER`, and its folder on this machine.

    With them, the places where its workspace may stand, whose decisions it follows.
    """
    import mlflow

    if not (found := re.fullmatch(rf"{SCHEME}(\w[\w.-]*)(?:@([\w-]+)|/(\d+|latest))", uri)):
        raise UserError(f"{uri}: write {SCHEME}NAME@ALIAS, {SCHEME}NAME/3 or {SCHEME}NAME/latest.")
    name, alias, number = found.groups()
    try:
        client = mlflow.MlflowClient(tracking_uri, tracking_uri)
        if alias:
            version = client.get_model_version_by_alias(name, alias)
        elif number != "latest":
            version = client.get_model_version(name, number)
        elif not (version := _latest(client, name)):
            raise LookupError("no such model")

        @transferring()
        def download(folder: Path) -> None:
            mlflow.artifacts.download_artifacts(
                artifacts_of(tracking_uri, version.source),
                dst_path=str(folder),
                tracking_uri=tracking_uri,
            )

        folder = cached(
            f"registered/{digest(tracking_uri, uri)}/{digest(version.source)}", download, alone=True
        )
    except Exception as error:
        raise UserError(
            f"{uri}: {cause(error)}. Check the name, and MLFLOW_TRACKING_URI."
        ) from None
    if not (manifest := next(folder.rglob("manifest.json"), None)):
        raise UserError(f"{uri}: not a model of prag-ray. Register one with `prag run --register`.")
    homes = _homes(version.tags.get("workspace"), tracking_uri)
    return f"{name}/{version.version}", manifest.parent, homes


@lru_cache(maxsize=16)
def _homes(tag: str | None, tracking_uri: str) -> tuple[Location, ...]:
    """A workspace that has been moved or copied has taken its own store with it."""
    homes = []
    if (path := tracking_uri.removeprefix("sqlite:///")) != tracking_uri:
        with suppress(UserError, OSError):
            beside = Workspace(Path(path).parent)
            if beside.stages and tag in beside.manifest.get("homes", [tag]):
                homes.append(beside.root)
    with suppress(UserError):
        homes += [Location.of(tag)] if tag else []
    return tuple(homes)


def holding(run: Run, homes: set[str], id_hashes: np.ndarray) -> list[str]:
    """The versions, registered from one of the `homes`, that hold any of those reviews."""
    import mlflow

    found = []
    try:
        client, _ = run.tracker.started()
        for version in client.search_model_versions():
            if version.tags.get("workspace") in homes and version.tags["reviews"]:
                with tempfile.TemporaryDirectory() as folder, transferring():
                    file = mlflow.artifacts.download_artifacts(
                        f"{version.source}/stages/ingest/{version.tags['reviews']}/lookup.safetensors",
                        dst_path=folder,
                        tracking_uri=client.tracking_uri,
                    )
                    if np.isin(id_hashes, Location.of(file).read_arrays()["hashes"]).any():
                        found.append(f"{version.name}/{version.version}, at {version.source}")
    except Exception as error:
        run.say("warning", f"registered versions may hold erased reviews: {cause(error)}")
    return found


def _latest(client: Any, name: str) -> Any:
    found = client.search_model_versions(f"name = '{name}'", 1, ["version_number DESC"])
    return found[0] if found else None


def _describe(folder: Path, run_id: str, method: str) -> None:
    """Writes `MLmodel`. `method` is the one that `predict` calls unless it is told another."""
    from mlflow import models, pyfunc, types

    params = types.ParamSchema([types.ParamSpec("method", "string", method)])
    model = models.Model("model", run_id, signature=models.ModelSignature(params=params))
    pyfunc.add_to_model(model, LOADER).save(folder / "MLmodel")


def _bundle(run: Run, out: Location) -> None:
    root, manifest = run.workspace.root, run.workspace.manifest
    for model in manifest["models"]:
        snapshot = Snapshot.complete(run.workspace, model=model)
        files = [
            f
            for s in snapshot.stages
            for f in snapshot.folder(s).children()
            if f.name not in _UNREAD
        ]
        for file in files + ([snapshot.wordings] if model == "explainer" else []):
            file.copy_to(out / file.path.removeprefix(f"{root.path}/"))
    run.snapshot.record.copy_to(out)
    if catalogue := latest_range([root]):
        catalogue.copy_to(out / catalogue.path.removeprefix(f"{root.path}/"))
    (out / "manifest.json").write_json(manifest | {"stages": {}})
