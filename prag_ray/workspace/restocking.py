"""`prag update --items`: a new catalogue, without Ray and beside any run."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pyarrow as pa

from prag_ray.data.items.catalogue import Catalogue, matching, read_catalogue
from prag_ray.data.read.source import Source
from prag_ray.errors import Busy, UserError
from prag_ray.workspace.ranges import add_range, latest_range
from prag_ray.workspace.settings import Settings
from prag_ray.workspace.workspace import Workspace

LOSS = 0.2  # the share of the products that an export may lack


def restock(
    workspace: Workspace,
    source: Source,
    config: str | None,
    changes: Mapping[str, Any],
    force: bool,
) -> dict[str, Any]:
    """Returns the counts. Without a `--column` of its own, the file gets the last one's."""
    if "items" not in workspace.stages:
        raise UserError(f"{workspace.root}: no data here yet. Use `prag run DIR --items FILE`.")
    if not source.columns and (last := workspace.stages.get("titles")):
        source = replace(source, columns=last["sources"]["items"]["columns"], shared=True)
    settings = workspace.settings(config, changes)
    catalogue, counts = read_catalogue(matching(source, _current(workspace).items))
    try:
        counts |= replace_range(workspace, catalogue, settings, force)
    except UserError as error:
        raise UserError(f"{source}: {error}") from None
    with suppress(Busy), workspace.writing():  # or else that run brings `items/` up to date
        workspace.remember(workspace.settings())
    return counts


def replace_range(
    workspace: Workspace, new: Catalogue, settings: Settings, force: bool
) -> dict[str, int]:
    """An absent product keeps its row, with only its title, as sessions may still name it."""
    new = new.grouped() if settings.data.group_variants else new._replace(parents={})
    old = _current(workspace)
    before, now = set(old.items[: old.listed]), set(new.items)
    if old.listed is None and "titles" in workspace.stages:
        given = Catalogue.load(workspace.folder("titles"))
        before = set((given.grouped() if settings.data.group_variants else given).items)
    lacking = [
        role
        for role in ("price", "stock", "category", "brand")
        if role in old.roles.keys() - new.roles.keys()
    ]
    if not force and len(lost := before - now) > LOSS * len(before):
        raise UserError(
            f"it lacks {len(lost):,} of the {len(before):,} products, such as '{min(lost)}'. "
            "Give the whole catalogue, or add --force."
        )
    if not force and lacking:
        raise UserError(
            f"it has no column of {lacking[0]}, which filters may ask for. Give every column, "
            f"name it with --column {lacking[0]}=NAME, or add --force."
        )
    absent = old.table.select(["item", "title"]).filter(
        pa.array([i not in now for i in old.items], pa.bool_())
    )
    table = pa.concat_tables([new.table, absent], promote_options="default")
    new = new._replace(table=table, listed=len(now))
    if new[1:] != old[1:] or not table.equals(old.table):
        add_range(workspace.root, new)
    return {"listed": len(now), "added": len(now - before), "unavailable": len(absent)}


def _current(workspace: Workspace) -> Catalogue:
    return Catalogue.load(latest_range([workspace.root]) or workspace.folder("items"))
