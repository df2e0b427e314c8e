"""The deployment that answers every request, and asks the explainer only for a new wording."""

import asyncio
import logging
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from ray.serve.handle import DeploymentHandle
from starlette.exceptions import HTTPException

from prag_ray.explain.explanation import Explanation, Request, to_json
from prag_ray.retrieve.config import SESSION_ITEMS
from prag_ray.serve.backend import Backend
from prag_ray.serve.explaining import REMEMBERED
from prag_ray.serve.following import Follower, Origin
from prag_ray.serve.guard import Traffic
from prag_ray.serve.lists import listed
from prag_ray.serve.meters import Meters
from prag_ray.serve.schemas import ExplainBody, RecommendBody, RelatedBody
from prag_ray.serve.shown import Shown
from prag_ray.serve.stock import Stock

PATIENCE = 30.0  # seconds, in which a replica that has died can start again
GRACE = 0.25  # seconds that a recommendation waits past its deadline, for quotations

Json = dict[str, Any]


class Recommending:
    def __init__(self, origin: Origin, key: str | None, explainer: DeploymentHandle) -> None:
        config = origin.latest().settings.serve
        self.key, self.meters, self.traffic = key, Meters(), Traffic(config.queue)
        self.follower = Follower(origin, ("explainer", "recommender"), Stock, catalogue=True)
        self.backend, self._warm, self._shown = Backend(explainer), False, Shown(config.log)
        self.replicas, self._turn = config.recommenders, asyncio.Lock()
        self._memory = ThreadPoolExecutor(1)  # for what has to read files

    @property
    def latest(self) -> tuple[str, Stock]:
        version, stock, _ = self.follower.loaded
        assert stock
        return version, stock

    async def explain(self, body: ExplainBody) -> Json:
        if not (stock := self.latest[1]).library:
            raise HTTPException(404, "This model has no explainer. Train it with --reviews.")
        asked = [
            Request(
                p.user, p.item, p.polarity, p.session[-SESSION_ITEMS:], p.language or body.language
            )
            for p in body.pairs
        ]
        deadline, late = time.monotonic() + body.deadline_ms / 1000, 0
        version, answers = await self._recalled(asked, False)
        if None in answers:
            version, answers, late = await self._worded(asked, False, deadline, PATIENCE)
        self.meters.explained(rows := _filled(asked, answers, "no reviews"), late)
        strangers = stock.strangers(pair.user for pair in asked)
        return {"explanations": rows, "unknown_users": strangers, "version": version}

    async def recommend(self, body: RecommendBody | RelatedBody) -> Json:
        deadline = time.monotonic() + body.deadline_ms / 1000
        user = body.user if isinstance(body, RecommendBody) else None
        # A list costs less than handing it to a thread would. Between any two, the loop takes in
        # new requests, so they wait here, where `Guard` counts them, and not in the kernel.
        async with self._turn:
            await asyncio.sleep(0)
            version, stock = self.latest
            answer = listed(stock.lister, body)
        answer["unknown_users"] = stock.strangers([user])
        if body.explain:
            seen, rows = body.seen[-SESSION_ITEMS:], answer["items"]
            asked = [Request(user, row["item"], "positive", seen, body.language) for row in rows]
            for row, reason in zip(rows, await self._reasons(asked, deadline), strict=True):
                row["explanation"] = reason
        answer |= {"version": version, "request_id": uuid.uuid4().hex}
        about = {"kind": body.kind, "user": user, "seen": body.seen, "where": body.where}
        self._shown.note("related" if isinstance(body, RelatedBody) else "recommend", about, answer)
        return answer

    async def health(self) -> tuple[Json | None, list[str]]:
        """The state or None if not ready, and why the latest model could not be loaded.

        Once warm, the service stays ready without its explainer if it has a recommender.
        """
        status = await self.backend.status()
        (version, stock), self._warm = self.latest, self._warm or bool(status)
        if not self._warm or not (status or "recommender" in stock.models):
            return None, []
        states = {
            name: "absent" if name not in stock.models else "ready" if up else "down"
            for name, up in (("recommender", True), ("explainer", status))
        }
        record = stock.library.record if stock.library else None
        problems = [p.problem for p in (self.follower, status, record) if p and p.problem]
        return states | {"version": version, "stale": bool(problems)}, problems

    async def _reasons(self, asked: list[Request], deadline: float) -> list[Json]:
        """Whatever happens to the explainer, the recommendation goes out."""
        answers, late = list[Explanation | None]([None] * len(asked)), 0
        if reviewed := self.latest[1].library:
            deadline = max(deadline, time.monotonic())
            try:
                async with asyncio.timeout(deadline + GRACE - time.monotonic()):
                    _, answers = await self._recalled(asked, True)
                if None in answers:
                    _, answers, late = await self._worded(asked, True, deadline, GRACE)
            except (HTTPException, TimeoutError):
                pass
            except Exception:
                logging.getLogger("ray.serve").exception("A list went out without its sentences.")
        rows = _filled(asked, answers, "explainer unavailable" if reviewed else "no reviews")
        self.meters.explained(rows, late)
        return rows

    async def _recalled(
        self, asked: list[Request], listed: bool
    ) -> tuple[str, list[Explanation | None]]:
        """None for each pair that needs a model."""

        version, stock = self.latest
        if stock.is_warm(asked):
            with suppress(FileNotFoundError):  # a commit has cleared a shard away
                async with self._turn:
                    await asyncio.sleep(0)
                    return version, stock.recall(asked, listed)

        def work() -> tuple[str, list[Explanation | None]]:
            return self.follower.use(lambda stock: stock.recall(asked, listed) if stock else [])

        return await asyncio.get_running_loop().run_in_executor(self._memory, work)

    async def _worded(
        self, asked: list[Request], listed: bool, deadline: float, grace: float
    ) -> tuple[str, list[Explanation | None], int]:
        """What the explainer's models have said is kept, so that the next to ask needs none."""
        left = deadline - time.monotonic()
        found = await self.backend.call(left + grace, asked, max(left, 0), listed)
        version, stock = self.latest
        if stock.explainer and found.heard and found.version == version:
            self._memory.submit(stock.explainer.wordings.learn, found.heard, REMEMBERED)
        answers: list[Explanation | None] = (
            [*found.answers] if found.answers else [None] * len(asked)
        )
        return found.version, answers, found.late


def _filled(asked: list[Request], answers: list[Explanation | None], reason: str) -> list[Json]:
    return [
        to_json(answer or Explanation(pair.user, pair.item, None, "positive", reason=reason))
        for pair, answer in zip(asked, answers, strict=True)
    ]
