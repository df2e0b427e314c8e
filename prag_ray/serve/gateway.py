"""The deployment that speaks HTTP, and joins the answers of the other two."""

import asyncio
import time
from typing import Any

from ray.exceptions import RayError
from ray.serve.handle import DeploymentHandle
from starlette.exceptions import HTTPException

from prag_ray.explain.explanation import Explanation, to_json
from prag_ray.retrieve.config import SESSION_ITEMS
from prag_ray.serve.backends import Backend
from prag_ray.serve.following import Follower, Origin
from prag_ray.serve.guard import Traffic
from prag_ray.serve.library import Library
from prag_ray.serve.meters import Meters
from prag_ray.serve.schemas import MAX_DEADLINE_MS, ExplainBody, RecommendBody

PATIENCE = 30.0  # seconds, in which a replica that has died can start again
GRACE = 0.25  # seconds that a recommendation waits past its deadline, for quotations

Json = dict[str, Any]


class Gateway:
    def __init__(
        self,
        origin: Origin,
        key: str | None,
        queue: int,
        recommender: DeploymentHandle,
        explainer: DeploymentHandle,
    ) -> None:
        self.key, self.meters, self.traffic = key, Meters(), Traffic(queue)
        self.library = Follower(origin, ("explainer", "recommender"), Library)
        self._recommender = Backend("recommender", recommender, queue)
        self._explainer = Backend("explainer", explainer, queue)
        self.backends, self._warm = (self._recommender, self._explainer), False

    async def explain(self, body: ExplainBody) -> Json:
        asked = [
            (p.user, p.item, p.polarity, p.session[-SESSION_ITEMS:], p.language or body.language)
            for p in body.pairs
        ]
        seconds = body.deadline_ms / 1000
        version, answers, late = await self._explainer.call(seconds + PATIENCE, asked, seconds)
        if answers is None:
            raise HTTPException(404, "This model has no explainer. Train it with --reviews.")
        self.meters.explained(answers, late)
        return {"explanations": answers, "version": version}

    async def recommend(self, body: RecommendBody) -> Json:
        deadline = time.monotonic() + body.deadline_ms / 1000
        version, items = await self._recommender.call(PATIENCE, body.session, body.k, body.exclude)
        if items is None:
            raise HTTPException(404, "This model has no recommender. Train it with --events.")
        if body.explain:
            seconds = max(0, deadline - time.monotonic())
            answers = await self._reasons(body, [found["item"] for found in items], seconds)
            items = [found | {"explanation": a} for found, a in zip(items, answers, strict=True)]
        return {"items": items, "version": version}

    async def health(self) -> tuple[Json | None, list[str]]:
        """The state or None if not ready, and why the latest model could not be loaded.

        Once warm, the service stays ready without its explainer if it has a recommender.
        """
        found = await asyncio.gather(*(backend.status() for backend in self.backends))
        library = self.library.loaded.value
        models = library.models if library else set()
        states = {
            backend.name: "absent" if backend.name not in models else "ready" if status else "down"
            for backend, status in zip(self.backends, found, strict=True)
        }
        self._warm = self._warm or all(found)
        if (
            not self._warm
            or states["recommender" if "recommender" in models else "explainer"] == "down"
        ):
            return None, []
        problems = [p for p in (self.library.problem, *(s.problem for s in found if s)) if p]
        if library and library.record and library.record.problem:
            problems.append(library.record.problem)
        version = next(s.version for s in found if s)
        return states | {"version": version, "stale": bool(problems)}, problems

    async def drain(self) -> None:
        """Turns new requests away, and waits for the others."""
        self.traffic.stopping, end = True, time.monotonic() + MAX_DEADLINE_MS / 1000
        while self.traffic.open.total() and time.monotonic() < end:
            await asyncio.sleep(0.05)

    async def _reasons(self, body: RecommendBody, items: list[str], seconds: float) -> list[Json]:
        """Whatever happens to the explainer, the recommendation goes out."""
        asked = [
            (body.user, item, "positive", body.session[-SESSION_ITEMS:], body.language)
            for item in items
        ]
        try:
            _, answers, late = await self._explainer.call(seconds + GRACE, asked, seconds, True)
            reason = "no reviews"
        except (HTTPException, RayError):
            answers, late, reason = None, 0, "explainer unavailable"
        if answers is None:
            blanks = (
                Explanation(body.user, item, None, "positive", reason=reason) for item in items
            )
            answers = list(map(to_json, blanks))
        self.meters.explained(answers, late)
        return answers
