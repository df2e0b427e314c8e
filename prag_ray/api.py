"""The Python API. It imports its libraries on first use, so that `import prag_ray` is instant."""

import os
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from prag_ray.errors import UserError
from prag_ray.model import Model

PathLike = str | os.PathLike[str]
Table = Any  # a path, a DataFrame, an Arrow table or a Ray Dataset


def load(workspace: PathLike) -> Model:
    """The last complete model in a workspace."""
    from prag_ray.workspace.snapshot import Snapshot
    from prag_ray.workspace.workspace import Workspace

    found = Workspace(workspace)
    if not found.manifest["models"]:
        raise UserError(f"{found.root}: no trained model here. Use `prag run` first.")
    return Model(lambda model: Snapshot.complete(found, model=model).whole())


def run(
    workspace: PathLike,
    *,
    reviews: Table | None = None,
    items: Table | None = None,
    events: Table | None = None,
    test_events: Table | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    trust_pickle: bool = False,
    register: str | None = None,
) -> Model:
    """What `prag run` does. `settings` maps names such as `"data.split"` to values."""
    from prag_ray.runtime import forking

    forking.prepare("whole_run")
    from prag_ray.data.read.frames import write_frame
    from prag_ray.data.read.source import Source
    from prag_ray.data.storage.location import Location
    from prag_ray.runtime.run import Run
    from prag_ray.stages.whole_run import run_all
    from prag_ray.workspace.inputs import Given
    from prag_ray.workspace.workspace import Workspace

    def source(name: str, table: Table | None) -> Source | None:
        if table is None or isinstance(table, str | os.PathLike):
            return Source(str(table), dict(columns or {}), encoding) if table else None
        write_frame(table, name, folder := Location.of(scratch) / name)
        return Source(folder.uri, dict(columns or {}), label=name)

    with ExitStack() as ending:
        ending.callback(forking.dismiss)
        scratch = ending.enter_context(tempfile.TemporaryDirectory())
        tables = map(source, Given._fields, (reviews, items, events, test_events))
        given, preset = Given(*tables).together(trust_pickle), str(config) if config else None
        with Run.on(Workspace(workspace), preset, dict(settings or {})) as work:
            run_all(work, given, register)
    return load(workspace)
