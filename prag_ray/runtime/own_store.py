"""A workspace's own MLflow store. MLflow records absolute paths, and a workspace can be moved."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

DATABASE, ARTIFACTS = "mlflow.db", "mlflow"

#: By table and its column of runs, the columns that hold a place.
_PLACES = {
    ("experiments", "NULL"): ("artifact_location",),
    ("runs", "run_uuid"): ("artifact_uri",),
    ("model_versions", "run_id"): ("source", "storage_location"),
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


def logged_files(root: Path) -> list[Path]:
    """The folder of each run's files. A run of ours has a manifest there."""
    return [file.parent for file in root.glob(f"{ARTIFACTS}/*/artifacts/manifest.json")]


def artifacts_of(tracking_uri: str, uri: str) -> str:
    """Where a run's artifact is now, for a reader, which may not write to the store."""
    beside = Path(tracking_uri.removeprefix("sqlite:///")).with_name(ARTIFACTS)
    here = beside / uri.rpartition(f"/{ARTIFACTS}/")[2]
    local = tracking_uri.startswith("sqlite:///") and uri.startswith("file:")
    return here.absolute().as_uri() if local and here.exists() else uri


def _uri(root: Path) -> str:
    return (root / ARTIFACTS).as_uri()


def _move(store: sqlite3.Connection, home: str, old: str, root: Path) -> None:
    """A run of the first release that was made after the move has its files at the old place."""
    later = store.execute(
        "SELECT run_uuid FROM tags WHERE key = 'workspace' AND value != ?", (home,)
    ).fetchall()
    left = [run for (run,) in later if Path(home, ARTIFACTS, run).exists()]
    left = [run for run in left if not (root / ARTIFACTS / run).exists()]
    for (table, run), columns in _PLACES.items():
        for column in columns:
            store.execute(
                f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                f"WHERE instr({column} || '/', :old || '/') = 1 "
                f"AND coalesce({run}, '') NOT IN (SELECT value FROM json_each(:left))",
                {"old": old, "new": _uri(root), "left": json.dumps(left)},
            )
    for table in ("tags", "model_version_tags"):
        store.execute(
            f"UPDATE {table} SET value = ? WHERE key = 'workspace' AND value = ?", (str(root), home)
        )
