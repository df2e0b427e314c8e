"""The recommender's deployment."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from ray import serve

from prag_ray.errors import Untrained, UserError
from prag_ray.lists.choice import Choice, Event, events
from prag_ray.lists.lister import KINDS, Lister
from prag_ray.serve.following import Follower, Origin
from prag_ray.serve.replicas import BATCH, Replica, apart, raised
from prag_ray.workspace.lister import StoredLister
from prag_ray.workspace.snapshot import Snapshot

#: The version, a status, and the answer or why there is none.
Listed = tuple[str, int, Any]


class Asked(NamedTuple):
    """`choice` has the arguments of `Choice.of`."""

    related: bool
    kind: str
    session: list[Any]
    user: str | None
    choice: dict[str, Any]


class _Lists:
    def __init__(self, models: dict[str, Snapshot], earlier: "_Lists | None") -> None:
        self._models = [(model.root, model.version) for model in models.values()]
        same = earlier._lister if earlier and earlier._models == self._models else None
        self._lister: Lister = StoredLister.of(models).load(same)
        for kind in KINDS:  # compiles the kernels
            with suppress(Untrained):
                first = [Event(item) for item in islice(self._lister.shelf.products.ids, 1)]
                self._lister.recommend(first, None, kind, Choice())

    def answer(self, asked: Asked) -> tuple[int, Any]:
        lister = self._lister
        try:
            choice = Choice.of(**asked.choice)
            clicks = events(asked.session, lister.types)
            seen = [click.item for click in clicks]
            if asked.related:
                rows = lister.related(seen, asked.kind, choice)
            else:
                rows = lister.recommend(clicks, asked.user, asked.kind, choice)
        except UserError as error:
            return 404 if isinstance(error, Untrained) else 422, str(error)
        return 200, {"items": rows, "unknown": lister.unknown([*seen, *(choice.allow or ())])}


class Recommending(Replica):
    """A list takes about a millisecond, less than handing it to a thread would."""

    def __init__(self, origin: Origin) -> None:
        self.follower = Follower(origin, ("explainer", "recommender"), _Lists, catalogue=True)

    async def __call__(self, *asked: Any) -> Listed:
        # Shielded, so that a client that hangs up cancels nothing inside a batch.
        return raised(await asyncio.shield(self._batched(Asked(*asked))))

    @serve.batch(max_batch_size=BATCH, batch_wait_timeout_s=0)
    async def _batched(self, batch: list[Asked]) -> list[Listed | Exception]:
        return apart(self._lists, batch)

    def _lists(self, batch: Sequence[Asked]) -> list[Listed]:
        version, lists, _ = self.follower.loaded
        assert lists
        return [(version, status, answer) for status, answer in map(lists.answer, batch)]
