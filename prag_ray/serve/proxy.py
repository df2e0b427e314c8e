"""Gives the errors that Ray's proxy sends by itself the shape of the service's own."""

from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from prag_ray.serve.guard import AGAIN, error

#: The environment variable that a proxy must start with.
HOOK = {"RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH": f"{__name__}.middleware"}


def middleware() -> list[Middleware]:
    return [Middleware(_shaped)]


def _shaped(app: ASGIApp) -> ASGIApp:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        status = 0

        async def reshaped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start" and message["status"] >= 400:
                kind = Headers(raw=list(message["headers"])).get("content-type", "")
                status = message["status"] if kind.startswith("text/plain") else 0
            if not status:
                await send(message)
            elif message["type"] == "http.response.body" and not message.get("more_body"):
                await _error(status, message.get("body", b""))(scope, receive, send)

        await app(scope, receive, reshaped)

    return answer


def _error(status: int, said: bytes) -> ASGIApp:
    if status == 429:
        return error(status, "The service is overloaded. Try again.", AGAIN)
    return error(status, said.decode(errors="replace"))
