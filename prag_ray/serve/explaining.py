"""The explainer's deployment. It has the models that word a new point."""

import asyncio
import os
import time
from collections import deque
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from ray import serve

from prag_ray.encode.config import Device
from prag_ray.explain.explanation import Explanation, Request
from prag_ray.explain.repeats import second_choices
from prag_ray.serve.batches import apart, raised
from prag_ray.serve.following import Follower, Origin
from prag_ray.serve.loopback import stay_on_loopback
from prag_ray.wording.memo import Heard
from prag_ray.workspace.snapshot import Snapshot

if TYPE_CHECKING:  # a replica without a model loads no torch
    from prag_ray.evidence.points import Point
    from prag_ray.explain.explainer import Explainer

BATCH = 16  # requests
BACKLOG = 1024  # pairs that wait for the reader
WORDED_TOGETHER = 8
REMEMBERED = 200_000  # new answers of each model


class Status(NamedTuple):
    version: str
    problem: str | None


class Explained(NamedTuple):
    version: str
    answers: list[Explanation] | None  # None if that version has no explainer
    late: int  # of them, that missed the deadline
    heard: list[Heard]  # all that the others rest on


class Pair(NamedTuple):
    explainer: "Explainer"
    blank: Explanation
    points: list["Point"]
    known: Explanation | None


class Explaining:
    def __init__(self, origin: Origin) -> None:
        stay_on_loopback()
        self.follower = Follower(origin, ("explainer",), _load)
        self._desk = _Desk()

    async def __call__(self, requests: list[Request], seconds: float, listed: bool) -> Explained:
        """`listed` pairs share no text."""
        deadline = time.monotonic() + seconds
        # Shielded, so that a client that hangs up cancels nothing inside a batch.
        version, pairs = raised(await asyncio.shield(self._batched(requests)))
        if pairs is None:
            return Explained(version, None, 0, [])
        (answers, late), tried = await self._answers(pairs, deadline), list(pairs)
        while listed and (again := second_choices(answers, [pair.points for pair in pairs])):
            for place, points in again.items():
                explainer, blank = pairs[place][:2]
                pairs[place] = Pair(
                    explainer, blank, points, *explainer.recalled([blank], [points])
                )
            tried += (others := [pairs[place] for place in again])
            for place, answer in zip(
                again, (await self._answers(others, deadline))[0], strict=True
            ):
                answers[place] = answer
        return Explained(version, answers, late, await asyncio.to_thread(_heard, tried))

    async def status(self) -> Status:
        return Status(self.follower.loaded.version, self.follower.problem)

    async def _answers(self, pairs: list[Pair], deadline: float) -> tuple[list[Explanation], int]:
        """With the number that missed the deadline."""
        answers, late = [pair.known or pair.blank for pair in pairs], 0
        if new := {i: pair for i, pair in enumerate(pairs) if not pair.known}:
            worded = [self._desk.submit(pair) for pair in new.values()]
            try:
                quoted = await asyncio.to_thread(_quoted, list(new.values()))
                await asyncio.wait(worded, timeout=max(0, deadline - time.monotonic()))
                for i, future, quotation in zip(new, worded, quoted, strict=True):
                    found = future.result() if future.done() else None
                    answers[i], late = found or quotation, late + (not found)
            finally:
                for future in worded:
                    future.cancel()
        return answers, late

    @serve.batch(max_batch_size=BATCH, batch_wait_timeout_s=0)
    async def _batched(self, batch: list[list[Request]]) -> list[Any]:
        return await asyncio.to_thread(apart, self._choose, batch)

    def _choose(self, batch: Sequence[list[Request]]) -> list[tuple[str, list[Pair] | None]]:
        version, pairs = self.follower.use(partial(_pairs, [r for asked in batch for r in asked]))
        rest = iter(pairs or ())
        return [(version, None if pairs is None else list(islice(rest, len(a)))) for a in batch]


class _Desk:
    """The reader's queue. Pairs whose deadline has passed come last, for the next who asks."""

    def __init__(self) -> None:
        self._queue = deque[tuple[Pair, asyncio.Future[Explanation | None]]](maxlen=BACKLOG)
        self._task: asyncio.Task[None] | None = None

    def submit(self, pair: Pair) -> asyncio.Future[Explanation | None]:
        """The future holds None if the reader fails."""
        self._queue.append((pair, future := asyncio.get_running_loop().create_future()))
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._work())
        return future

    async def _work(self) -> None:
        while self._queue:
            queue = sorted(self._queue, key=lambda job: job[1].done())
            explainer = queue[0][0].explainer
            jobs = [job for job in queue[:WORDED_TOGETHER] if job[0].explainer is explainer]
            taken = {future for _, future in jobs}
            self._queue = deque((job for job in self._queue if job[1] not in taken), BACKLOG)
            answers = await asyncio.to_thread(apart, _worded, [pair for pair, _ in jobs])
            for (_, future), answer in zip(jobs, answers, strict=True):
                if not future.done():
                    future.set_result(None if isinstance(answer, Exception) else answer)


def load_warm(snapshot: Snapshot, device: Device, threads: int) -> "Explainer":
    """With none of the language models loaded yet."""
    os.environ["OMP_NUM_THREADS"] = str(threads)
    import torch

    from prag_ray.workspace.explainer import StoredExplainer

    torch.set_num_threads(threads)
    explainer = StoredExplainer.of(snapshot).load(device, threads)
    explainer.candidates([Request(snapshot.corpus.users[0], snapshot.corpus.items[0])])
    return explainer


def _load(models: dict[str, Snapshot], earlier: "Explainer | None") -> "Explainer":
    """A later model leaves loading a new reader to the desk, as requests may be waiting."""
    config = (snapshot := models["explainer"]).settings.serve
    explainer = load_warm(snapshot, "cuda" if config.gpus else "cpu", config.threads)
    if not earlier:
        explainer.wordings.warm_up()
    return explainer


def _pairs(requests: list[Request], explainer: "Explainer | None") -> list[Pair] | None:
    if explainer is None:
        return None
    found = explainer.candidates(requests)
    return [Pair(explainer, *pair) for pair in zip(*found, explainer.recalled(*found), strict=True)]


def _heard(pairs: Sequence[Pair]) -> list[Heard]:
    return [heard for p in pairs for heard in p.explainer.consulted(p.blank, p.points)]


def _quoted(pairs: Sequence[Pair]) -> list[Explanation]:
    return pairs[0].explainer.quoted([p.blank for p in pairs], [p.points for p in pairs])


def _worded(pairs: Sequence[Pair]) -> list[Explanation]:
    explainer = pairs[0].explainer
    explainer.wordings.trim(REMEMBERED)
    return explainer.worded([p.blank for p in pairs], [p.points for p in pairs])
