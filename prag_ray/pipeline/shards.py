"""Runs a worker class over shards on a Ray Data actor pool. A marker commits each shard."""

import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import ray.data

from prag_ray.data.location import Location
from prag_ray.encode.config import Device
from prag_ray.errors import UserError
from prag_ray.pipeline.cluster import actor_pool
from prag_ray.pipeline.run import Run

#: Given a device and a number of threads, returns what does one shard and reports on it in JSON.
Worker = Callable[[Device, int], Callable[[int], Any]]


def map_shards(
    run: Run, topic: str, worker: Worker, shards: Sequence[int], out: Location, device: Device
) -> list[Any]:
    """Each shard's report, in order. Shards that an earlier attempt finished are not run again."""
    markers = out / "done"
    finished = {int(marker.name) for marker in markers.children()}
    due = [shard for shard in shards if shard not in finished]
    if due:
        with run.progress(topic) as show:
            run.connect()
            actors, threads = actor_pool(run.settings.compute, len(due), device == "cuda")
            show("shards", done := len(shards) - len(due), len(shards))
            results = ray.data.from_items(due, override_num_blocks=len(due)).map_batches(
                _Actor,
                fn_constructor_args=(worker, device, threads, markers),
                batch_size=None,
                compute=ray.data.ActorPoolStrategy(size=actors, max_tasks_in_flight_per_actor=1),
                num_cpus=threads,
                num_gpus=int(device == "cuda"),
            )
            for batch in results.iter_batches(batch_size=None, prefetch_batches=0):
                for mistake in filter(None, batch["mistake"]):
                    raise UserError(mistake)
                show("shards", done := done + len(batch["mistake"]), len(shards))
    return [(markers / str(shard)).read_json() for shard in shards]


class _Actor:
    """Builds its worker on first use, as Ray would retry a failing constructor for ever."""

    def __init__(self, worker: Worker, device: Device, threads: int, markers: Location) -> None:
        self._worker, self._device, self._threads, self._markers = worker, device, threads, markers
        self._work: Callable[[int], Any] | None = None

    def __call__(self, batch: dict[str, np.ndarray]) -> dict[str, list[str]]:
        try:
            if self._work is None:
                os.environ["OMP_NUM_THREADS"] = str(self._threads)
                if torch := sys.modules.get("torch"):  # workers that do without it start faster
                    torch.set_num_threads(self._threads)
                self._work = self._worker(self._device, self._threads)
            for shard in batch["item"].tolist():
                (self._markers / str(shard)).write_json(self._work(shard))
        except UserError as error:
            return {"mistake": [str(error)]}
        return {"mistake": [""] * len(batch["item"])}
