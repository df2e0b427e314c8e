"""The Python API. It imports its libraries on first use, so that `import prag_ray` is instant."""

import os
import tempfile
from collections.abc import Mapping, Sequence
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
    columns: Mapping[str, str | Sequence[str]] | None = None,
    where: str | Sequence[str] = (),
    encoding: str = "utf-8",
    trust_pickle: bool = False,
    register: str | None = None,
) -> Model:
    """What `prag run` does. `settings` maps names such as `"data.split"` to values."""
    from prag_ray.runtime import forking

    forking.prepare("whole_run")
    from prag_ray.data.read.columns import SEVERAL
    from prag_ray.data.read.frames import write_frame
    from prag_ray.data.read.source import Source
    from prag_ray.data.storage.location import Location
    from prag_ray.runtime.run import Run
    from prag_ray.stages.whole_run import run_all
    from prag_ray.workspace.inputs import Given
    from prag_ray.workspace.workspace import Workspace

    roles = {r: n if isinstance(n, str) else SEVERAL.join(n) for r, n in (columns or {}).items()}

    def source(name: str, table: Table | None) -> Source | None:
        if table is None or isinstance(table, str | os.PathLike):
            return Source(str(table), roles, encoding) if table else None
        write_frame(table, name, folder := Location.of(scratch) / name)
        return Source(folder.uri, roles, label=name)

    with ExitStack() as ending:
        ending.callback(forking.dismiss)
        scratch = ending.enter_context(tempfile.TemporaryDirectory())
        tables = map(source, Given._fields, (reviews, items, events, test_events))
        given = Given(*tables).together(trust_pickle, [where] if isinstance(where, str) else where)
        preset = str(config) if config else None
        with Run.on(Workspace(workspace), preset, dict(settings or {})) as work:
            run_all(work, given, register)
    return load(workspace)


def moderate(
    workspace: PathLike,
    *,
    to: PathLike | None = None,
    apply: PathLike | None = None,
    ban: PathLike | None = None,
    item: str | None = None,
    worded: bool = False,
    encoding: str = "utf-8",
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, int]:
    """What `prag moderate` does. Returns the counts that it prints."""
    from prag_ray.data.read.source import Source
    from prag_ray.data.storage.location import Location
    from prag_ray.workspace import moderating
    from prag_ray.workspace.destinations import check_new_sheet
    from prag_ray.workspace.workspace import Workspace

    found, asked = Workspace(workspace), (str(config) if config else None, dict(settings or {}))
    if to:
        check_new_sheet(Location.of(to))
    elif item is not None or worded:
        raise UserError("--item and --worded choose what is exported. Add --to FILE.")
    elif not (apply or ban) and found.settings(*asked).moderation.approved_only is None:
        raise UserError(
            "Nothing to do. Give --to, --apply, --ban or --set moderation.approved_only=true."
        )
    sheet, phrases = (Source(str(f), encoding=encoding) if f else None for f in (apply, ban))
    counts = moderating.apply(found, sheet, phrases, *asked)
    if to:
        from prag_ray.runtime import forking

        forking.prepare("moderate")
        from prag_ray.runtime.run import Run
        from prag_ray.stages.moderate import export_sentences

        with ExitStack() as ending:
            ending.callback(forking.dismiss)
            work = ending.enter_context(Run.reading(found, *asked))
            only = None if item is None else str(item).strip()
            counts["sentences"] = export_sentences(work, Location.of(to), only, worded)
    return counts
