"""How cost grows with ten times the data: python benchmarks/scale.py DIR reviews|pairs [SIZE]

`reviews` runs every stage on a tenth of SIZE, and on SIZE. `pairs` then explains SIZE / 2 and
5 × SIZE pairs in the larger workspace, killing the second once, and starts the service on it.
"""

import os
import sys
import time
from pathlib import Path

import duckdb
import generated
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
from harness import Cost, measured
from loopback import running
from service import Service

from prag_ray.workspace.workspace import Workspace


def compare(small: dict[str, float], large: dict[str, float]) -> None:
    for name, value in small.items():
        print(f"{name:<12} {value:9.2f} {large[name]:9.2f} {large[name] / max(value, 0.05):6.1f}×")


def reviews(folder: Path, size: int) -> None:
    if not (config := folder / "tiny.yaml").exists():
        settings = generated.tiny_models(folder)
        config.write_text("".join(f"{name}: {value}\n" for name, value in settings.items()))
    figures = []
    for count in (size // 10, size):
        generated.write_reviews(count, file := folder / f"{count}.parquet")
        cost = measured("run", folder / str(count), "--reviews", file, "--config", config)
        stages = Workspace(folder / str(count)).stages
        figures.append({name: stage["seconds"] for name, stage in stages.items()} | cost._asdict())
    compare(*figures)


def pairs(folder: Path, size: int) -> None:
    workspace, costs = folder / str(size), list[Cost]()
    for count in (size // 2, 5 * size):
        file, out = folder / f"pairs-{count}.parquet", folder / f"explained-{count}"
        pq.write_table(pa.table(generated.pairs(count, size, count) | {"n": range(count)}), file)
        arguments, lost = ["explain", workspace, "--pairs", file, "--to", out], time.perf_counter()
        if costs:
            with running(
                [sys.executable, "-m", "prag_ray", *arguments], os.environ, folder / "log"
            ):
                while len(list(workspace.glob("stages/pairs/*/done/[0-9]*"))) < 3:
                    time.sleep(1)
        lost, cost = time.perf_counter() - lost, measured(*arguments)
        costs.append(cost._replace(seconds=cost.seconds + lost))
        print(duckdb.sql(f"SELECT count(*), count(DISTINCT n), count(text) FROM '{out}/*.parquet'"))
    compare(*(cost._asdict() for cost in costs))

    started = time.perf_counter()
    with Service([str(workspace)], os.environ) as service:
        print(f"the service is ready after {time.perf_counter() - started:.0f} s")
        for start in range(0, 1000, 100):
            asked = [{"user": str(n), "item": str(n)} for n in range(start, start + 100)]
            service.ask("/v1/explain", {"pairs": asked})
        for process in psutil.Process(service.process.pid).children(recursive=True):
            if "prag:" in (name := process.cmdline()[0]):
                print(f"{name}: {process.memory_info().rss / 1e9:.2f} GB")


if __name__ == "__main__":
    folder, kind, size = [*sys.argv[1:], "1000000"][:3]
    {"reviews": reviews, "pairs": pairs}[kind](Path(folder).absolute(), int(size))
