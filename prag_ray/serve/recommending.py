"""The recommender's deployment."""

import asyncio
from collections.abc import Sequence
from typing import Any, NamedTuple

from ray import serve

from prag_ray.serve.following import Follower, Origin
from prag_ray.serve.replicas import BATCH, Replica, apart, raised
from prag_ray.workspace.recommender import StoredRecommender
from prag_ray.workspace.snapshot import Snapshot

Listed = tuple[str, list[dict[str, Any]] | None]  # the version, and None if it has no recommender


class Asked(NamedTuple):
    session: list[str]
    k: int
    exclude: list[str]


class _Lister:
    def __init__(self, models: dict[str, Snapshot], _: object) -> None:
        snapshot = models["recommender"]
        self._recommender = StoredRecommender.of(snapshot).load()
        self._titles = snapshot.titles()
        self.list(Asked([snapshot.log.items[0]], 1, []))  # compiles the kernels

    def list(self, asked: Asked) -> list[dict[str, Any]]:
        return [
            {"item": item, "title": self._titles.get(item), "score": score}
            for item, score in self._recommender.recommend(*asked)
        ]


class Recommending(Replica):
    """A list takes about a millisecond, less than handing it to a thread would."""

    def __init__(self, origin: Origin) -> None:
        self.follower = Follower(origin, ("recommender",), _Lister)

    async def __call__(self, *asked: Any) -> Listed:
        # Shielded, so that a client that hangs up cancels nothing inside a batch.
        return raised(await asyncio.shield(self._batched(Asked(*asked))))

    @serve.batch(max_batch_size=BATCH, batch_wait_timeout_s=0)
    async def _batched(self, batch: list[Asked]) -> list[Listed | Exception]:
        return apart(self._lists, batch)

    def _lists(self, batch: Sequence[Asked]) -> list[Listed]:
        version, lister, _ = self.follower.loaded
        return [(version, lister and lister.list(asked)) for asked in batch]
