"""Waits for a request's whole body, so that a stalled upload holds no place in any queue."""

import asyncio
from collections import deque

from starlette.types import Message, Receive

from prag_ray.serve.schemas import MAX_BODY

SECONDS = 30.0
STALLED = f"The body did not arrive within {SECONDS:g} seconds. Send it again."


async def uploaded(receive: Receive) -> Receive | None:
    """Gives the body again, or None if it has stalled. It stops reading once past the limit."""
    body = bytearray()
    message: Message = {"more_body": True}
    try:
        async with asyncio.timeout(SECONDS):
            while message.get("more_body") and len(body) <= MAX_BODY:
                body += (message := await receive()).get("body", b"")
    except TimeoutError:
        return None
    held = deque([{**message, "body": bytes(body)}])

    async def again() -> Message:
        return held.popleft() if held else await receive()

    return again
