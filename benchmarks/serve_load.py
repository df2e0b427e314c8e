"""The service under load: python benchmarks/serve_load.py speed|sentences|overload DIR [DIR …]

Sessions come from the first workspace's log. `speed` sets each workspace's service beside the
released commit's on the first, which must be of format 1, and then the last beside two empty ones.
`sentences` times ten explanations.
`overload` gives a minute at five times the capacity, and then kills each replica under load.
"""

import asyncio
import itertools
import json
import os
import sys
import time
from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import psutil
import uvloop
from against_release import RELEASE, ROOT, tree_of
from clients import Results, at_rate, in_turn, request
from service import Service

SESSIONS, EXPLAINED, TURN = 1000, 200, 50
CLIENTS, ROUNDS, SECONDS = 16, 4, 3

Asked = dict[str, tuple[Service, list[bytes]]]


def show(name: str, results: Results) -> None:
    median, p90, p99 = np.percentile([ms for _, ms in results], [50, 90, 99])
    statuses = dict(Counter(status for status, _ in results))
    print(f"{name:<32} {median:7.2f} ms, p90 {p90:7.2f}, p99 {p99:7.2f}, {statuses}", flush=True)


def measure(asked: Asked) -> dict[str, tuple[float, float]]:
    """Each one's median and rate. They take turns, so that a drift in speed slows all alike."""
    alone, busy = ({name: Results() for name in asked} for _ in range(2))
    for name, (service, requests) in asked.items():
        show(f"{name}, cold", uvloop.run(in_turn(service.port, iter(requests[:200]), 1)))
    for start in range(0, SESSIONS, TURN):
        for name, (service, requests) in asked.items():
            some = itertools.islice(itertools.cycle(requests), start, start + TURN)
            alone[name] += uvloop.run(in_turn(service.port, some, 1))
    for _ in range(ROUNDS):
        for name, (service, requests) in asked.items():
            busy[name] += uvloop.run(
                in_turn(service.port, itertools.cycle(requests), CLIENTS, SECONDS)
            )
    figures = {}
    for name in asked:
        rate = len(busy[name]) / ROUNDS / SECONDS
        show(f"{name}, one client", alone[name])
        show(f"{name}, {rate:.0f}/s", busy[name])
        figures[name] = float(np.median([ms for _, ms in alone[name]])), rate
    return figures


def speed(folders: list[str], sessions: list[list[str]]) -> None:
    """An idle Ray takes a sixth of a core, so only the services being compared are running."""
    empty, requests = [str(Path(__file__).with_name("empty_service.py"))], plain(sessions)

    def of(tree: Path, *arguments: str) -> Service:
        return Service(arguments, os.environ | {"PYTHONPATH": str(tree)}, folder=tree)

    def compare(name: str, ours: Service, others: dict[str, Service]) -> None:
        figures = measure({n: (s, requests) for n, s in ({name: ours} | others).items()})
        for other in others:
            median, rate = np.divide(figures[name], figures[other])
            print(f"{name} ÷ {other}: median {median:.2f}, rate {rate:.2f}\n", flush=True)

    with of(tree_of(RELEASE), folders[0]) as released:
        for folder, replicas in itertools.product(folders, (1, 2)):
            number = json.loads(Path(folder, "manifest.json").read_text())["format"]
            with of(ROOT, folder, f"--set=serve.recommenders={replicas}") as ours:
                compare(f"format {number}, {replicas} replicas", ours, {RELEASE: released})
    with (
        of(ROOT, folders[-1]) as ours,
        Service(["serve"], os.environ, empty) as serve,
        Service(["uvicorn"], os.environ, empty) as uvicorn,
    ):
        compare("this tree", ours, {"empty Serve": serve, "empty uvicorn": uvicorn})


def sentences(folders: list[str], sessions: list[list[str]]) -> None:
    some, explained = sessions[:EXPLAINED], {"k": 10, "explain": True}
    with Service(folders[:1], os.environ) as service:
        patient = plain(some, **explained, deadline_ms=60_000)
        show("wording what is new", uvloop.run(in_turn(service.port, iter(patient), 1)))
        asked = {"bare": plain(some, k=10), "explained": plain(some, **explained)}
        figures = measure({name: (service, requests) for name, requests in asked.items()})
    print(f"ten explanations add {figures['explained'][0] - figures['bare'][0]:.1f} ms")


def overload(folders: list[str], sessions: list[list[str]]) -> None:
    explains = Path(folders[0], "reviews").exists()
    extra = {"k": 10, "explain": True} if explains else {}
    requests = plain(sessions[:EXPLAINED], **extra)
    with Service(folders[:1], os.environ) as service:
        family, port, endless = (
            psutil.Process(service.process.pid),
            service.port,
            itertools.cycle(requests),
        )
        uvloop.run(in_turn(port, iter(plain(sessions[:EXPLAINED], **extra, deadline_ms=60_000)), 1))
        capacity = len(uvloop.run(in_turn(port, endless, CLIENTS, 5))) / 5

        def memory() -> float:
            return sum(p.memory_full_info().pss for p in family.children(recursive=True)) / 1e9

        async def watched() -> Results:
            work = asyncio.create_task(at_rate(port, endless, 5 * capacity, 60))
            while not work.done():
                print(f"memory {await asyncio.to_thread(memory):.2f} GB", flush=True)
                await asyncio.wait([work], timeout=15)
            return await work

        started, results = time.monotonic(), uvloop.run(watched())
        show(f"{len(results) / (time.monotonic() - started):.0f}/s, for {capacity:.0f}/s", results)
        for status in sorted({status for status, _ in results}):
            show(f"… with {status}", [result for result in results if result[0] == status])
        show("afterwards", uvloop.run(in_turn(port, iter(requests), 1)))
        for name in ("explainer", "recommender"):
            service.replicas(name)[0].kill()
            show(f"{name} killed", uvloop.run(at_rate(port, endless, 20, 25)))
            show("afterwards", uvloop.run(in_turn(port, iter(requests), 1)))


def plain(sessions: list[list[str]], **more: object) -> list[bytes]:
    return [request({"session": session[:1000], **more}) for session in sessions]


def main(what: str, *folders: str) -> None:
    sessions = duckdb.sql(
        f"SELECT list(item ORDER BY time) FROM '{folders[0]}/events/*.parquet' GROUP BY session "
        f"ORDER BY hash(session) LIMIT {SESSIONS}"
    ).fetchall()
    work = {"speed": speed, "sentences": sentences, "overload": overload}[what]
    work([str(Path(folder).absolute()) for folder in folders], [items for (items,) in sessions])


if __name__ == "__main__":
    main(*sys.argv[1:])
