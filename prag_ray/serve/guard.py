"""What every request passes first: the key and the limits. Also the one shape of errors."""

import asyncio
import hmac
import json
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from prag_ray.errors import Untrained, UserError
from prag_ray.serve.meters import Meters
from prag_ray.serve.schemas import MAX_BODY
from prag_ray.serve.uploads import SECONDS, uploaded

KEYED = ("/v1/", "/metrics")
QUEUED = ("/v1/recommend", "/v1/related", "/v1/explain", "/v1/summary")
BUSY, AGAIN = "The service is overloaded. Try again.", {"Retry-After": "1"}


def error(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    body = json.dumps({"error": {"status": status, "message": message}})
    return Response(body, status, headers, "application/json")


def unfinished(status: int) -> Response:
    """For a body that `uploaded` has given up on."""
    late = f"The body did not arrive within {SECONDS:g} seconds. Send it again."
    return error(status, late if status == 408 else BUSY, AGAIN | {"Connection": "close"})


class Traffic:
    """The requests in flight: `places` for each of `QUEUED`, and the others under None."""

    def __init__(self, places: int) -> None:
        self.open, self.places, self.stopping = Counter[str | None](), places, False

    async def drain(self, seconds: float) -> None:
        """Turns new requests away, and waits for the others."""
        self.stopping, end = True, time.monotonic() + seconds
        while self.open.total() and time.monotonic() < end:
            await asyncio.sleep(0.05)


class Guard:
    def __init__(self, app: ASGIApp, key: str | None, meters: Meters, traffic: Traffic) -> None:
        self._app, self._key, self._meters, self._traffic = app, key, meters, traffic

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, size = time.perf_counter(), 0

        async def limited() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > MAX_BODY:
                raise HTTPException(413, f"The body is over {MAX_BODY:,} bytes. Send less at once.")
            return message

        async def metered(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path_format", "other")
                self._meters.request(route, message["status"], time.perf_counter() - started)
            await send(message)

        path = scope["path"].removeprefix(scope["root_path"])
        queue, refusal = path if path in QUEUED else None, self._refusal(scope, path)
        if queue and not refusal:
            if isinstance(whole := await uploaded(receive), int):
                refusal = unfinished(whole)
            else:
                receive, refusal = whole, self._refusal(scope, path)
        app = refusal or self._app
        self._traffic.open[queue] += 1
        try:
            return await app(scope, limited, metered)
        finally:
            self._traffic.open[queue] -= 1

    def _refusal(self, scope: Scope, path: str) -> Response | None:
        if self._traffic.stopping:
            return error(503, "The service is stopping.")
        if self._key and path.startswith(KEYED):
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            right = hmac.compare_digest(given.strip().encode("latin-1"), self._key.encode())
            if not right or scheme.lower() != "bearer":
                message = "Send the service's key, as Authorization: Bearer KEY."
                return error(401, message, {"WWW-Authenticate": "Bearer"})
        if self._traffic.open[path] >= self._traffic.places:
            return error(429, BUSY, AGAIN)
        return None


@contextmanager
def callers_mistakes() -> Iterator[None]:
    """For work in which a `UserError` is about the request."""
    try:
        yield
    except UserError as fault:
        raise HTTPException(404 if isinstance(fault, Untrained) else 422, str(fault)) from None


def shape_errors(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(_: Request, fault: HTTPException) -> Response:
        return error(
            422 if fault.status_code == 400 else fault.status_code, fault.detail, fault.headers
        )

    @app.exception_handler(Untrained)
    async def untrained(_: Request, fault: Untrained) -> Response:
        return error(404, str(fault))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, faults: RequestValidationError) -> Response:
        fault = faults.errors()[0]
        if isinstance(faults.body, bytes):
            return error(422, "Send JSON, with the header Content-Type: application/json.")
        if fault["type"] == "json_invalid":
            return error(422, f"The body is not JSON: {fault['ctx']['error']}.")
        place = ".".join(map(str, fault["loc"][1:] or fault["loc"]))
        return error(422, f"{place[:200]}: {fault['msg']}.")

    @app.exception_handler(Exception)
    async def failed(_: Request, __: Exception) -> Response:
        return error(500, "The request failed. The cause is in Ray Serve's log.")
