"""Writes the lists for a shard of askers. It is apart, so that its workers load no torch."""

from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa

from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.config import Device
from prag_ray.lists.choice import Choice, Event
from prag_ray.retrieve.config import SESSION_ITEMS
from prag_ray.workspace.destinations import LISTS
from prag_ray.workspace.lister import StoredLister

SESSION = "prag session"  # a column of the items that each pair's user has just seen
FIELD = "prag field "  # starts the names of the catalogue's columns, so that they clash with none
#: A row for each list: a session, a customer or a product, under its name.
ASKERS = pa.schema(
    {
        "session": pa.string(),
        "user": pa.string(),
        "items": pa.list_(pa.string()),
        "kinds": pa.list_(pa.int8()),
    }
)
BECAUSE = pa.struct({"source": pa.string(), "item": pa.string()})


class Asked(NamedTuple):
    """`by` is `session`, `user`, or `item` for related items."""

    by: str
    kind: str
    choice: Choice
    explain: bool = False
    language: str | None = None


def lister(
    stored: StoredLister, asked: Asked, out: Location, device: Device, threads: int
) -> Callable[[int], int]:
    lists, kind, choice = stored.load(), asked.kind, asked.choice
    products = lists.shelf.products
    types = {FIELD + name: products.table[products.column(name)].type for name in choice.fields}
    own = {"because": BECAUSE, "user": pa.string(), SESSION: pa.list_(pa.string())}
    schema = pa.schema([*LISTS, *types.items(), *own.items()])

    def work(shard: int) -> int:
        rows = []
        for asker in (out / "askers" / shard_file(shard)).read_table().to_pylist():
            items = asker.pop("items")
            if asked.by == "item":
                listed = lists.related(items, kind, choice)
            else:
                session = list(map(Event, items, asker.pop("kinds")))
                listed = lists.recommend(session, asker["user"], kind, choice)
            asker[SESSION] = items[-SESSION_ITEMS:]
            for rank, row in enumerate(listed, 1):
                fields = {FIELD + name: row.pop(name) for name in choice.fields}
                rows.append(asker | row | fields | {"rank": rank})
        (out / "lists" / shard_file(shard)).write_table(pa.Table.from_pylist(rows, schema))
        return len(rows)

    return work
