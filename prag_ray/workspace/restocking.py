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
    """Returns the counts. The flags that the workspace's catalogue was read with still hold."""
    if "items" not in workspace.stages:
        raise UserError(f"{workspace.root}: no data here yet. Use `prag run DIR --items FILE`.")
    if last := workspace.stages.get("titles"):
        kept = {
            r: n for r, n in last["sources"]["items"]["columns"].items() if r not in source.columns
        }
        source = replace(
            source,
            columns={**kept, **source.columns},
            where=last["counts"].get("where", ()),
            shared=source.shared or not source.columns or bool(kept),
        )
    settings = workspace.settings(config, changes)
    catalogue, counts = read_catalogue(matching(source, _current(workspace).items))
    counts |= replace_range(
        workspace, catalogue, settings, str(source), None if force else "add --force"
    )
    with suppress(Busy), workspace.writing(briefly=True):  # or else that run refreshes `items/`
        workspace.remember(workspace.settings())
    return counts


def replace_range(
    workspace: Workspace, new: Catalogue, settings: Settings, file: str, mend: str | None
) -> dict[str, int]:
    """An absent product keeps its row, with only its title, as sessions may still name it.

    With a `mend` to advise, a catalogue that has lost much is refused.
    """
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
    if mend and len(lost := before - now) > LOSS * len(before):
        raise UserError(
            f"{file}: lacks {len(lost):,} of the {len(before):,} products, such as '{min(lost)}'. "
            f"Give the whole catalogue, or {mend}."
        )
    if mend and lacking:
        raise UserError(
            f"{file}: no column of {lacking[0]}, which filters may ask for. Give every column, "
            f"name it with --column {lacking[0]}=NAME, or {mend}."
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
