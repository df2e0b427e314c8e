"""How cost grows with ten times the log: python benchmarks/events_scale.py DIR [EVENTS]

It runs every stage, with one epoch, on a tenth of EVENTS and on EVENTS, with an item for every
twenty. Then it times single lists from both in turns, and loads the larger in two processes.
"""

import multiprocessing
import sys
import time
from multiprocessing.synchronize import Event
from pathlib import Path

import generated
import numpy as np
import psutil
from harness import measured
from scale import compare

import prag_ray
from prag_ray.data.splits import TEST, VALID
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace

REQUESTS = 2000
EPOCH = ("--set", "gru4rec.epochs=1", "--set", "ranker.epochs=1")


def sessions_of(folder: Path) -> list[list[str]]:
    log = Snapshot.complete(Workspace(folder), model="recommender").log
    tests = (held := log.sessions(VALID, TEST)).span(len(held) - REQUESTS, len(held))
    prefixes = [session[:n] for session in tests for n in range(1, len(session))][:REQUESTS]
    return [[log.items[code] for code in prefix] for prefix in prefixes]


def medians(folders: list[Path]) -> list[float]:
    models, times = [prag_ray.load(folder) for folder in folders], []
    for sessions in zip(*map(sessions_of, folders), strict=True):
        for model, session in zip(models, sessions, strict=True):
            started = time.perf_counter()
            model.recommend(session)
            times.append(1000 * (time.perf_counter() - started))
    return np.median(np.reshape(times, (-1, len(folders))), axis=0).tolist()


def replica(folder: Path, sessions: list[list[str]], ready: Event, ended: Event) -> None:
    model = prag_ray.load(folder)
    for session in sessions:
        model.recommend(session)
    ready.set()
    ended.wait()


def second_replica(folder: Path) -> float:
    """What it adds to the summed proportional set sizes, in GB, with Python and its libraries."""
    spawning, started, totals = multiprocessing.get_context("spawn"), [], []
    ended, sessions = spawning.Event(), sessions_of(folder)
    for _ in range(2):
        ready = spawning.Event()
        (process := spawning.Process(target=replica, args=(folder, sessions, ready, ended))).start()
        ready.wait(600)
        started.append(psutil.Process(process.pid))
        totals.append(sum(own.memory_full_info().pss for own in started))
    ended.set()
    return (totals[1] - totals[0]) / 1e9


def main(home: str, size: str = "10000000") -> None:
    figures, folders = [], []
    for count in (int(size) // 10, int(size)):
        folders.append(folder := Path(home, str(count)).absolute())
        folder.parent.mkdir(parents=True, exist_ok=True)
        generated.write_events(count, count // 20, file := folder.with_suffix(".parquet"))
        cost, stages = measured("run", folder, "--events", file, *EPOCH), Workspace(folder).stages
        figures.append({name: stage["seconds"] for name, stage in stages.items()} | cost._asdict())
        print(cost, flush=True)
        figures[-1]["index_gb"] = stages["index"]["counts"]["megabytes"] / 1000
    added = second_replica(folders[1])
    for found, median in zip(figures, medians(folders), strict=True):
        found["request_ms"] = median
    compare(*figures)
    print(
        f"a second replica adds {added:.2f} GB: {added / figures[1]['index_gb']:.0%} of the index"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
