"""A workspace's own MLflow store. MLflow records absolute paths, and a workspace can be moved."""

import sqlite3
from contextlib import closing
from pathlib import Path

DATABASE, ARTIFACTS = "mlflow.db", "mlflow"

_PLACES = {
    "experiments": ("artifact_location",),
    "runs": ("artifact_uri",),
    "model_versions": ("source", "storage_location"),
}


def bring_along(root: Path) -> None:
    """Points the store at this folder, if it was written in a workspace that stood elsewhere."""
    if not (root / DATABASE).exists():
        return
    with closing(sqlite3.connect(root / DATABASE, timeout=30)) as store, store:
        homes = store.execute(
            "SELECT DISTINCT value, artifact_location FROM tags JOIN runs USING (run_uuid) "
            "JOIN experiments USING (experiment_id) WHERE key = 'workspace'"
        )
        for home, old in homes.fetchall():
            if Path(home).is_absolute() and old == Path(home, ARTIFACTS).as_uri() != _uri(root):
                _move(store, home, old, root)


def artifacts_of(tracking_uri: str, uri: str) -> str:
    """Where a run's artifact is now, for a reader, which may not write to the store."""
    beside = Path(tracking_uri.removeprefix("sqlite:///")).with_name(ARTIFACTS)
    here = beside / uri.rpartition(f"/{ARTIFACTS}/")[2]
    local = tracking_uri.startswith("sqlite:///") and uri.startswith("file:")
    return here.absolute().as_uri() if local and here.exists() else uri


def _uri(root: Path) -> str:
    return (root / ARTIFACTS).as_uri()


def _move(store: sqlite3.Connection, home: str, old: str, root: Path) -> None:
    for table, columns in _PLACES.items():
        for column in columns:
            store.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE instr({column} || '/', :old || '/') = 1",
                {"old": old, "new": _uri(root)},
            )
    for table in ("tags", "model_version_tags"):
        store.execute(
            f"UPDATE {table} SET value = ? WHERE key = 'workspace' AND value = ?", (str(root), home)
        )
