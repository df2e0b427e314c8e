"""The deployment that speaks HTTP, and joins the answers of the other two."""

import asyncio
import time
import uuid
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
from prag_ray.serve.schemas import MAX_DEADLINE_MS, ExplainBody, RecommendBody, RelatedBody
from prag_ray.serve.shown import Shown

PATIENCE = 30.0  # seconds, in which a replica that has died can start again
GRACE = 0.25  # seconds that a recommendation waits past its deadline, for quotations

CHOICE = ("k", "where", "exclude", "allow", "candidates", "cap")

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
        self.library = Follower(origin, ("explainer", "recommender"), Library, catalogue=True)
        self._shown = Shown(origin.latest().settings.serve.log)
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
        session = [e if isinstance(e, str) else e.model_dump() for e in body.session]
        return await self._list(body, session, body.user, {"exclude_seen": body.exclude_seen})

    async def related(self, body: RelatedBody) -> Json:
        return await self._list(body, list(body.items), None, {})

    async def _list(
        self, body: RecommendBody | RelatedBody, session: list[Any], user: str | None, more: Json
    ) -> Json:
        deadline, related = (
            time.monotonic() + body.deadline_ms / 1000,
            isinstance(body, RelatedBody),
        )
        choice = {name: getattr(body, name) for name in CHOICE} | more
        choice["fields"] = ["title", *body.fields]
        if body.candidates and "k" not in body.model_fields_set:
            choice["k"] = None
        asked = related, body.kind, session, user, choice
        version, status, answer = await self._recommender.call(PATIENCE, *asked)
        if status != 200:
            raise HTTPException(status, answer)
        seen = [event if isinstance(event, str) else event["item"] for event in session]
        if body.explain:
            pairs = [
                (user, row["item"], "positive", seen[-SESSION_ITEMS:], body.language)
                for row in answer["items"]
            ]
            reasons = await self._reasons(pairs, max(0, deadline - time.monotonic()))
            for row, reason in zip(answer["items"], reasons, strict=True):
                row["explanation"] = reason
        answer |= {"version": version, "request_id": uuid.uuid4().hex}
        about = {"kind": body.kind, "user": user, "seen": seen, "where": body.where}
        self._shown.note("related" if related else "recommend", about, answer)
        return answer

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

    async def _reasons(self, asked: list[Any], seconds: float) -> list[Json]:
        """Whatever happens to the explainer, the recommendation goes out."""
        try:
            _, answers, late = await self._explainer.call(seconds + GRACE, asked, seconds, True)
            reason = "no reviews"
        except (HTTPException, RayError):
            answers, late, reason = None, 0, "explainer unavailable"
        if answers is None:
            blanks = (
                Explanation(user, item, None, "positive", reason=reason) for user, item, *_ in asked
            )
            answers = list(map(to_json, blanks))
        self.meters.explained(answers, late)
        return answers
