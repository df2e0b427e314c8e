"""Waits for a request's whole body, so that a stalled upload holds no place in any queue."""

import asyncio
from collections import deque

from starlette.types import Message, Receive

from prag_ray.serve.schemas import MAX_BODY

SECONDS = 30.0
MAX_UNFINISHED = 64 * MAX_BODY  # bytes of all the bodies that are still arriving

_unfinished: dict[object, int] = {}


async def uploaded(receive: Receive) -> Receive | int:
    """Gives the body again, or else a status. It stops reading once past the limit."""
    body, own = bytearray(), object()
    try:
        async with asyncio.timeout(SECONDS):
            while True:
                if (message := await receive())["type"] == "http.disconnect":
                    return 408  # passed on, many at once would fill the queue for nobody
                body += message.get("body", b"")
                if not message.get("more_body") or len(body) > MAX_BODY:
                    break
                _unfinished[own] = len(body)
                if body and sum(_unfinished.values()) > MAX_UNFINISHED:
                    return 429
    except TimeoutError:
        return 408
    finally:
        _unfinished.pop(own, None)
    held = deque([{**message, "body": bytes(body)}])

    async def again() -> Message:
        return held.popleft() if held else await receive()

    return again
