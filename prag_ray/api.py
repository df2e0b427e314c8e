"""The Python API. It imports its libraries on first use, so that `import prag_ray` is instant."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from prag_ray.errors import UserError
from prag_ray.model import Model

if TYPE_CHECKING:
    from prag_ray.data.read.source import Source

PathLike = str | os.PathLike[str]
Table = Any  # a path, a DataFrame, an Arrow table or a Ray Dataset


def load(workspace: PathLike) -> Model:
    """The last complete model in a workspace."""
    from prag_ray.workspace.snapshot import Snapshot
    from prag_ray.workspace.workspace import Workspace

    found = Workspace(workspace)
    if not found.manifest["models"]:
        raise UserError(f"{found.root}: no trained model here. Use `prag run` first.")
    return Model(
        lambda model: Snapshot.complete(found, model=model).whole(), found.manifest["models"]
    )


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
    tables = {"reviews": reviews, "items": items, "events": events, "test_events": test_events}
    with _forking("whole_run"), _sources(columns, encoding, **tables) as sources:
        from prag_ray.runtime.run import Run
        from prag_ray.stages.whole_run import run_all
        from prag_ray.workspace.inputs import Given
        from prag_ray.workspace.workspace import Workspace

        given = Given(*sources).together(trust_pickle, [where] if isinstance(where, str) else where)
        preset = str(config) if config else None
        with Run.on(Workspace(workspace), preset, dict(settings or {})) as work:
            run_all(work, given, register)
    return load(workspace)


def update(
    workspace: PathLike,
    *,
    reviews: Table | None = None,
    events: Table | None = None,
    items: Table | None = None,
    add: Table | None = None,
    remove: Table | None = None,
    force: bool = False,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    encoding: str = "utf-8",
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """What `prag update` does. Returns the catalogue's counts, with `reviews` and `events`."""
    from prag_ray.workspace.restocking import restock
    from prag_ray.workspace.workspace import Workspace

    asked, counts = (str(config) if config else None, dict(settings or {})), dict[str, Any]()
    tables = {"items": items, "reviews": reviews, "events": events, "add": add, "remove": remove}
    with _sources(columns, encoding, **tables) as sources:
        given = {name: source for name, source in zip(tables, sources, strict=True) if source}
        if not given:
            raise UserError("Nothing to do. Give --reviews, --events, --items, --add or --remove.")
        if len(given) > 1 and given.keys() != {"add", "remove"}:
            given = {name: replace(source, shared=True) for name, source in given.items()}
        if catalogue := given.pop("items", None):
            counts = restock(Workspace(workspace), catalogue, *asked, force)
        if given:
            with _forking("night"):
                from prag_ray.runtime.run import Run
                from prag_ray.stages.night import take_exports

                with Run.on(Workspace(workspace), *asked) as work:
                    counts |= take_exports(work, force, **given)
    return counts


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
        with _forking("moderate"):
            from prag_ray.runtime.run import Run
            from prag_ray.stages.moderate import export_sentences

            with Run.reading(found, *asked) as work:
                only = None if item is None else str(item).strip()
                counts["sentences"] = export_sentences(work, Location.of(to), only, worded)
    return counts


@contextmanager
def _forking(stage: str) -> Iterator[None]:
    """Ray's workers import their libraries while this process does."""
    from prag_ray.runtime import forking

    forking.prepare(stage)
    try:
        yield
    finally:
        forking.dismiss()


@contextmanager
def _sources(
    columns: Mapping[str, str | Sequence[str]] | None, encoding: str, **tables: Table | None
) -> Iterator[list["Source | None"]]:
    from prag_ray.data.read.columns import SEVERAL
    from prag_ray.data.read.frames import write_frame
    from prag_ray.data.read.source import Source
    from prag_ray.data.storage.location import Location

    roles = {r: n if isinstance(n, str) else SEVERAL.join(n) for r, n in (columns or {}).items()}

    def source(name: str, table: Table | None) -> Source | None:
        if table is None or isinstance(table, str | os.PathLike):
            return Source(str(table), roles, encoding) if table else None
        write_frame(table, name, folder := Location.of(scratch) / name)
        return Source(folder.uri, roles, label=name)

    with tempfile.TemporaryDirectory() as scratch:
        yield [source(name, table) for name, table in tables.items()]
