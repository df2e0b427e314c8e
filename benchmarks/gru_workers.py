"""GRU4Rec on one core and on two: python benchmarks/gru_workers.py EVENTS [EPOCHS]

Each worker has one thread and a batch of 128. The times are the stage's, with Ray Train's start.
"""

import sys
import tempfile
from pathlib import Path

from prag_ray.data.read.source import Source
from prag_ray.runtime.cluster import connected
from prag_ray.runtime.run import Run
from prag_ray.runtime.training import train_stages
from prag_ray.stages.gru4rec import gru_courses
from prag_ray.stages.ingest.stage import ingest
from prag_ray.workspace.inputs import Given
from prag_ray.workspace.workspace import Workspace


def seconds(folder: Path, events: str, epochs: int, workers: int) -> float:
    settings = {"gru4rec.epochs": epochs, "gru4rec.worker_batch": 128}
    with Run.on(Workspace(folder), None, settings | {"compute.train_workers": workers}) as run:
        ingest(run, Given(events=Source(events)))
        run.hold(connected)
        train_stages(run, [gru_courses(run)["gru4rec"]], lambda _: None)  # on half of the cores
        return run.workspace.stages["gru4rec"]["seconds"]


def main(events: str, epochs: str = "10") -> None:
    with tempfile.TemporaryDirectory() as scratch:
        one, two = (seconds(Path(scratch, str(n)), events, int(epochs), n) for n in (1, 2))
    print(f"one worker {one:.0f} s, two {two:.0f} s: {one / two:.2f}×")


if __name__ == "__main__":
    main(*sys.argv[1:])
