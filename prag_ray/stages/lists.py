"""Writes the lists for a shard of sessions. It is apart, so that its workers load no torch."""

from collections.abc import Callable

import pyarrow as pa

from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.config import Device
from prag_ray.retrieve.config import SESSION_ITEMS
from prag_ray.workspace.destinations import LISTS
from prag_ray.workspace.recommender import StoredRecommender

SESSION = "prag session"  # a column of the items that each pair's user has just seen


def lister(
    stored: StoredRecommender, k: int, out: Location, device: Device, threads: int
) -> Callable[[int], int]:
    recommender = stored.load()

    def work(shard: int) -> int:
        events, rows = (out / "sessions" / shard_file(shard)).read_table(), []
        sessions: dict[str, list[dict[str, str]]] = {}
        for event in events.to_pylist():
            sessions.setdefault(event["session"], []).append(event)
        for session, clicks in sessions.items():
            items = [click["item"] for click in clicks]
            user = next(filter(None, (click.get("user") for click in reversed(clicks))), None)
            asker = {"session": session, "user": user, SESSION: items[-SESSION_ITEMS:]}
            rows += [
                asker | {"rank": rank, "item": item, "score": score}
                for rank, (item, score) in enumerate(recommender.recommend(items, k), 1)
            ]
        schema = pa.schema([*LISTS, ("user", pa.string()), (SESSION, pa.list_(pa.string()))])
        (out / "lists" / shard_file(shard)).write_table(pa.Table.from_pylist(rows, schema))
        return len(rows)

    return work
