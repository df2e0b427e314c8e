"""Runs in Ray's proxy: waits for uploads, and gives the proxy's errors the service's shape."""

from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from prag_ray.serve.guard import AGAIN, BUSY, QUEUED, error, unfinished
from prag_ray.serve.uploads import uploaded


def middleware() -> list[Middleware]:
    return [Middleware(_shaped), Middleware(_buffered)]


def _buffered(app: ASGIApp) -> ASGIApp:
    """A stalled upload would count as load on a replica, and make the deployment grow."""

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
