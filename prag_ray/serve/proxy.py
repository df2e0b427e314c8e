"""Runs in Ray's proxy: refuses a flood there, and gives the proxy's errors the service's shape."""

import math
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from prag_ray.serve.guard import AGAIN, BUSY, QUEUED, error, unfinished
from prag_ray.serve.uploads import uploaded

FEWEST, GROWTH = 8, 0.1  # open requests; and how many more each answer allows


def middleware() -> list[Middleware]:
    return [Middleware(_shaped), Middleware(_buffered), Middleware(Valve)]


@dataclass
class _Route:
    open: int = 0
    most: float = math.inf


class Valve:
    """Lets no more requests be open than were when the service last refused one.

    A refusal by the gateway costs a quarter of an answer, and Ray's router keeps offering a full
    replica what it has turned down. Either way a flood would take all the time there is.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._routes = app, {path: _Route() for path in QUEUED}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not (route := self._routes.get(scope.get("path", ""))):
            return await self._app(scope, receive, send)
        if route.open >= route.most:
            return await error(429, BUSY, AGAIN)(scope, receive, send)

        async def watched(message: Message) -> None:
            if message.get("status") == 429:
                route.most = max(FEWEST, min(route.most, route.open - 1))
            elif message.get("status") == 200:
                route.most += GROWTH
            await send(message)

        route.open += 1
        try:
            return await self._app(scope, receive, watched)
        finally:
            route.open -= 1


def _buffered(app: ASGIApp) -> ASGIApp:
    """Ray's router would give a request one of the gateway's places before its body is there."""

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        whole = await uploaded(receive) if scope.get("path") in QUEUED else receive
        if isinstance(whole, int):
            return await unfinished(whole)(scope, receive, send)
        return await app(scope, whole, send)

    return answer


def _shaped(app: ASGIApp) -> ASGIApp:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        status = 0

        async def reshaped(message: Message) -> None:
            nonlocal status
            if message.get("status", 0) >= 400:
                kind = Headers(raw=list(message["headers"])).get("content-type", "")
                status = message["status"] if kind.startswith("text/plain") else 0
            if not status:
                await send(message)
            elif message["type"] == "http.response.body" and not message.get("more_body"):
                said = BUSY if status == 429 else message.get("body", b"").decode()
                await error(status, said, AGAIN)(scope, receive, send)

        await app(scope, receive, reshaped)

    return answer
