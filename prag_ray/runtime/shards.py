"""Runs a worker over shards on a Ray Data actor pool. A marker commits each shard."""

import os
import sys
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import ray.data

from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.errors import UserError, explained
from prag_ray.runtime.capacity import actor_pool
from prag_ray.runtime.quarantine import Quarantine
from prag_ray.runtime.run import Run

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
            pool = actor_pool(run.settings.compute, len(due), device == "cuda")
            show("shards", done := len(shards) - len(due), len(shards))
            results = ray.data.from_items(due, override_num_blocks=len(due)).map_batches(
                _Actor,
                fn_constructor_args=(
                    worker,
                    device,
                    pool.threads,
                    run.workspace.root,
                    out,
                    uuid.uuid4().hex,
                ),
                batch_size=1,
                compute=ray.data.ActorPoolStrategy(
                    min_size=1,
                    max_size=pool.most,
                    initial_size=pool.size,
                    max_tasks_in_flight_per_actor=1,
                ),
                num_cpus=pool.threads,
                num_gpus=pool.gpus,
            )
            for batch in results.iter_batches(batch_size=None, prefetch_batches=0):
                for mistake in filter(None, batch["mistake"]):
                    raise UserError(mistake)
                show("shards", done := done + len(batch["mistake"]), len(shards))
    return [(markers / str(shard)).read_json() for shard in shards]


@dataclass
class _Actor:
    """Builds its worker on first use, as Ray would retry a failing constructor for ever."""

    worker: Worker
    device: Device
    threads: int
    root: Location
    out: Location
    run: str

    def __call__(self, batch: dict[str, np.ndarray]) -> dict[str, list[str]]:
        try:
            for shard in batch["item"].tolist():
                self._do(shard)
        except UserError as error:
            return {"mistake": [str(error)]}
        except OSError as error:  # a full disk, or a store that refuses
            return {"mistake": [explained(error)]}
        return {"mistake": [""] * len(batch["item"])}

    def _do(self, shard: int) -> None:
        if not (self.root / "manifest.json").exists():
            raise UserError(
                f"{self.root}: other nodes cannot see it. Use an object store or a shared disk."
            )
        if (marker := self.out / "done" / str(shard)).exists():
            return
        if not Quarantine(self.out, shard).begin(self.run):
            raise UserError(
                f"{self.out}: actors keep dying on shard {shard}, most likely for lack of "
                "memory. Lower compute.actors or a batch_tokens, and run the command again."
            )
        marker.write_json(self._work(shard))

    @cached_property
    def _work(self) -> Callable[[int], Any]:
        os.environ["OMP_NUM_THREADS"] = str(self.threads)
        if torch := sys.modules.get("torch"):  # workers that do without it start faster
            torch.set_num_threads(self.threads)
        return self.worker(self.device, self.threads)
