"""The service under load, on loopback: python benchmarks/serve_load.py DIR [overload]

Sessions come from the workspace's log. If it has reviews, requests ask for ten explanations.
`overload` adds a minute at five times the capacity, and then kills a replica under load.
"""

import asyncio
import itertools
import os
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import aiohttp
import duckdb
import numpy as np
import psutil
from service import Service

SESSIONS, EXPLAINED, TURN = 300, 30, 20  # all the points of explained ones must be worded first
CLIENTS, ROUNDS, SECONDS = 16, 4, 4
Results = list[tuple[int, float]]  # status and milliseconds


async def ask(client: aiohttp.ClientSession, url: str, body: dict) -> tuple[int, float]:
    started = time.perf_counter()
    async with client.post(f"{url}/v1/recommend", json=body) as response:
        await response.read()
    return response.status, 1000 * (time.perf_counter() - started)


async def in_turn(url: str, bodies: Iterator[dict], clients: int, seconds: float = 600) -> Results:
    """Each client waits for its answer before it asks again."""
    results, end = [], time.monotonic() + seconds

    async def work() -> None:
        while time.monotonic() < end and (body := next(bodies, None)):
            results.append(await ask(client, url, body))

    async with aiohttp.ClientSession() as client:
        await asyncio.gather(*(work() for _ in range(clients)))
    return results


async def at_rate(url: str, bodies: Iterator[dict], rate: float, seconds: float) -> Results:
    """Requests leave on time, whatever becomes of the earlier ones."""
    tasks, started = [], time.monotonic()
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=900)) as client:
        for n in range(int(rate * seconds)):
            if (wait := started + n / rate - time.monotonic()) > 0:
                await asyncio.sleep(wait)
            tasks.append(asyncio.create_task(ask(client, url, next(bodies))))
        return await asyncio.gather(*tasks)


def show(name: str, results: Results) -> float:
    median, p99 = np.percentile([ms for _, ms in results], [50, 99])
    statuses = dict(Counter(status for status, _ in results))
    print(f"{name:<22} median {median:7.1f} ms, p99 {p99:7.1f} ms, {statuses}", flush=True)
    return median


def measure(services: dict[str, Service], bodies: list[dict]) -> float:
    """The services take turns, so that a machine whose speed drifts slows both alike.

    Returns the requests a second of the last.
    """
    warm, busy = ({name: Results() for name in services} for _ in range(2))
    for name, service in services.items():
        show(f"{name}, cold", asyncio.run(in_turn(service.url, iter(bodies[:100]), 1)))
        asyncio.run(in_turn(service.url, (body | {"deadline_ms": 60_000} for body in bodies), 4))
    for start in range(0, SESSIONS, TURN):
        for name, service in services.items():
            some = itertools.islice(itertools.cycle(bodies), start, start + TURN)
            warm[name] += asyncio.run(in_turn(service.url, some, 1))
    endless = itertools.cycle(bodies)
    for _ in range(ROUNDS):
        for name, service in services.items():
            busy[name] += asyncio.run(in_turn(service.url, endless, CLIENTS, SECONDS))
    base, median = (show(f"{name}, warm", results) for name, results in warm.items())
    base_rate, rate = (len(results) / ROUNDS / SECONDS for results in busy.values())
    for name, results in busy.items():
        show(f"{name}, {len(results) / ROUNDS / SECONDS:.0f}/s", results)
    print(f"adds {median - base:.1f} ms; holds {rate / base_rate:.2f} of the throughput")
    return rate


def overload(service: Service, bodies: list[dict], capacity: float) -> None:
    family, endless = psutil.Process(service.process.pid), itertools.cycle(bodies)

    async def watched() -> Results:
        work = asyncio.create_task(at_rate(service.url, endless, 5 * capacity, 60))
        while not work.done():
            processes = family.children(recursive=True)
            sizes = await asyncio.to_thread(lambda: [p.memory_full_info().pss for p in processes])  # noqa: B023
            print(f"memory {sum(sizes) / 1e9:.2f} GB", flush=True)
            await asyncio.wait([work], timeout=15)
        return await work

    started, results = time.monotonic(), asyncio.run(watched())
    show(f"{len(results) / (time.monotonic() - started):.0f}/s offered", results)
    for status in sorted({status for status, _ in results}):
        show(f"… with {status}", [result for result in results if result[0] == status])
    show("afterwards", asyncio.run(in_turn(service.url, iter(bodies), 1)))
    for name in ("recommender", "explainer"):
        next(p for p in family.children(True) if f"prag:{name}" in p.cmdline()[0]).kill()
        show(f"{name} killed", asyncio.run(at_rate(service.url, endless, 10, 15)))
        show("afterwards", asyncio.run(in_turn(service.url, iter(bodies), 1)))


def main(folder: str, *flags: str) -> None:
    sessions = duckdb.sql(
        f"SELECT list(item ORDER BY time) FROM '{folder}/events/*.parquet' GROUP BY session "
        f"ORDER BY hash(session) LIMIT {SESSIONS}"
    ).fetchall()
    extra = {"k": 10, "explain": True} if Path(folder, "reviews").exists() else {}
    bodies = [{"session": items[:1000], **extra} for (items,) in sessions]
    bodies = bodies[:EXPLAINED] if extra else bodies
    started, nothing = time.monotonic(), [str(Path(__file__).with_name("empty_service.py"))]
    with Service([folder], os.environ) as service:
        print(f"ready after {time.monotonic() - started:.0f} s")
        with Service([], os.environ, nothing) as empty:
            rate = measure({"empty": empty, "prag": service}, bodies)
        if "overload" in flags:
            overload(service, bodies, rate)


if __name__ == "__main__":
    main(*sys.argv[1:])
