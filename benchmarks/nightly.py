"""A first run, a rerun and an update: python benchmarks/nightly.py NEW_DIR FILE [--set …]

FILE is any table of reviews that `prag run` reads. Yesterday's export lacks some of its reviews,
and tonight's lacks others and has some edited: 1% in all, in equal parts. Last, a fresh workspace
takes tonight's export with the update's topics and nothing else, and must count the same.
"""

import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from harness import prag

from prag_ray.data.read.source import Source
from prag_ray.runtime.run import Run
from prag_ray.stages.clauses import tag_clauses
from prag_ray.stages.embed import embed
from prag_ray.stages.ingest.stage import ingest
from prag_ray.stages.points import find_points
from prag_ray.workspace.carrying import copy_model
from prag_ray.workspace.inputs import Given
from prag_ray.workspace.workspace import Workspace

SHARE = 0.01
WORK = {"encoded": "embed", "tagged": "clauses", "judged": "points", "worded": "summaries"}


def exports(folder: Path, file: str, flags: list[str]) -> tuple[Path, Path]:
    prag("ingest", folder / "read", "--reviews", file, *flags)
    reviews = pd.read_parquet(folder / "read/reviews").dropna(axis=1, how="all")
    reviews = reviews[reviews.columns.intersection(["user", "item", "rating", "text", "time"])]
    chosen = np.random.default_rng(0).permutation(len(reviews))[: round(SHARE * len(reviews))]
    added, changed, removed = np.array_split(chosen, 3)
    print(f"{len(added)} added, {len(changed)} changed, {len(removed)} removed", flush=True)
    reviews.drop(added).to_parquet(first := folder / "yesterday.parquet", index=False)
    reviews.loc[changed, "text"] += " On a second look, the price is fair."
    reviews.drop(removed).to_parquet(second := folder / "tonight.parquet", index=False)
    return first, second


def timed(command: str, folder: Path, *arguments: object) -> dict[str, float]:
    """A stage's seconds hold its wait for the cores, as stages run side by side."""
    started, used = time.perf_counter(), dict[int, float]()
    run = psutil.Popen([sys.executable, "-m", "prag_ray", command, folder, *map(str, arguments)])
    while run.poll() is None:
        with suppress(psutil.Error):
            used |= {p.pid: sum(p.cpu_times()[:2]) for p in (run, *run.children(recursive=True))}
        time.sleep(0.25)
    if run.returncode:
        sys.exit(run.returncode)
    total, stages = time.perf_counter() - started, Workspace(folder).stages
    seconds = {f"{name}, s": record["seconds"] for name, record in stages.items()}
    work = {name: stages[stage]["counts"][name] for name, stage in WORK.items()}
    work["worded"] += stages["explain"]["counts"]["worded"]
    return seconds | work | {"total, s": round(total, 1), "core, s": round(sum(used.values()), 1)}


def recounted(folder: Path, export: Path, updated: Workspace) -> Path:
    """The counts rest on no weights but the topics'."""
    with Run.on(Workspace(folder), None, updated.settings().flat()) as run:
        ingest(run, Given(Source(str(export))))
        embed(run)
        tag_clauses(run)
        run.stage("topics", lambda _, out: copy_model(updated.folder("topics"), out) or {}, str)
        find_points(run)
    return Path(run.workspace.folder("points").path)


def main(name: str, file: str, *flags: str) -> None:
    folder = Path(name)
    first, second = exports(folder, file, list(flags))
    runs = {"first": timed("run", folder / "rerun", "--reviews", first, *flags)}
    shutil.copytree(folder / "rerun", folder / "update")
    runs["rerun"] = timed("run", folder / "rerun", "--reviews", second)
    runs["update"] = timed("update", folder / "update", "--reviews", second)
    print(pd.DataFrame(runs).to_string())
    for command in ("rerun", "update"):
        wall, core = (runs[command][n] / runs["first"][n] for n in ("total, s", "core, s"))
        print(f"{command}: {wall:.3f} of the first run's time, {core:.3f} of its core time")

    updated = Workspace(folder / "update")
    fresh = recounted(folder / "fresh", second, updated)
    for command in ("rerun", "update"):
        ours = Path(Workspace(folder / command).folder("points").path)
        for table in ("mentions", "tallies"):
            same = pd.read_parquet(ours / table).equals(pd.read_parquet(fresh / table))
            print(f"{command}: {table} {'equal' if same else 'DIFFER from'} a fresh run's")


if __name__ == "__main__":
    main(*sys.argv[1:])
