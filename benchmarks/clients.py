"""Load on loopback. Requests are ready bytes, so that sending them is not what is measured."""

import asyncio
import json
import re
import time
from collections.abc import Iterator

LOST = 0  # the status of a request whose connection broke
CONNECTIONS = 900

Results = list[tuple[int, float]]  # status and milliseconds
Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def request(body: dict) -> bytes:
    content = json.dumps(body).encode()
    head = "POST /v1/recommend HTTP/1.1\r\nHost: here\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content


async def ask(port: int, idle: list[Connection], sent: bytes) -> tuple[int, float]:
    started = time.perf_counter()
    while idle and idle[-1][0].at_eof():
        idle.pop()[1].close()
    reader, writer = idle.pop() if idle else await asyncio.open_connection("127.0.0.1", port)
    try:
        writer.write(sent)
        head = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
        status = int(head[9:12])
        if b"connection: close" in head.lower():
            writer.close()
        else:
            idle.append((reader, writer))
    except (OSError, asyncio.IncompleteReadError):
        status = LOST
    return status, 1000 * (time.perf_counter() - started)


async def in_turn(
    port: int, requests: Iterator[bytes], clients: int, seconds: float = 600
) -> Results:
    """Each client waits for its answer before it asks again."""
    results, end = [], time.monotonic() + seconds

    async def work() -> None:
        own: list[Connection] = []
        while time.monotonic() < end and (sent := next(requests, None)):
            results.append(await ask(port, own, sent))
        for _, writer in own:
            writer.close()

    await asyncio.gather(*(work() for _ in range(clients)))
    return results


async def at_rate(port: int, requests: Iterator[bytes], rate: float, seconds: float) -> Results:
    """Requests leave on time, whatever becomes of the earlier ones."""
    results, idle, room, started = [], [], asyncio.Semaphore(CONNECTIONS), time.monotonic()

    async def one(sent: bytes) -> None:
        results.append(await ask(port, idle, sent))
        room.release()

    async with asyncio.TaskGroup() as tasks:
        for n in range(int(rate * seconds)):
            if (wait := started + n / rate - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            await room.acquire()
            tasks.create_task(one(next(requests)))
    for _, writer in idle:
        writer.close()
    return results
