"""Runs a worker over shards on Ray Data. A marker commits each shard.

On CPUs the shards are tasks. Ray keeps their processes, so libraries and models that one stage has
loaded are there for the next. On GPUs they go to actors, which free the card when the stage ends.
"""

import os
import sys
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import ray.data
from ray import cloudpickle

from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.errors import UserError, explained
from prag_ray.runtime.capacity import Pool, shard_pool
from prag_ray.runtime.cluster import connected
from prag_ray.runtime.quarantine import Quarantine
from prag_ray.runtime.run import Run
from prag_ray.wording.remote.usage import USAGE, take_spent

#: Given a device and a number of threads, returns what does one shard and reports on it in JSON.
Worker = Callable[[Device, int], Callable[[int], Any]]


def map_shards(
    run: Run,
    topic: str,
    worker: Worker,
    shards: Sequence[int],
    out: Location,
    device: Device,
    wide: bool = False,
) -> list[Any]:
    """Each shard's report, in order. Shards that an earlier attempt finished are not run again."""
    markers = out / "done"
    finished = {marker.name for marker in markers.children()}
    due = [shard for shard in shards if str(shard) not in finished]
    if due:
        with run.progress(topic) as show:
            run.hold(connected)
            pool = shard_pool(run.settings.compute, len(due), device == "cuda", wide)
            show("shards", done := len(shards) - len(due), len(shards))
            order = _Order(cloudpickle.dumps(worker), device, pool.threads, run.workspace.root, out)
            for batch in _mapped(due, order, pool).iter_batches(
                batch_size=None, prefetch_batches=0
            ):
                run.spend({name: int(batch[name].sum()) for name in USAGE})
                for mistake in filter(None, batch["mistake"]):
                    raise UserError(mistake)
                run.check_wanted()
                show("shards", done := done + len(batch["mistake"]), len(shards))
    return [(markers / str(shard)).read_json() for shard in shards]


@dataclass(frozen=True)
class _Order:
    """The worker stays pickled, as loading it reads files and is done once in each process."""

    worker: bytes = field(compare=False)
    device: Device
    threads: int
    root: Location
    out: Location
    token: str = field(default_factory=lambda: uuid.uuid4().hex)


def _mapped(shards: list[int], order: _Order, pool: Pool) -> ray.data.Dataset:
    rows = ray.data.from_items(shards, override_num_blocks=len(shards))
    options = {"batch_size": 1, "num_cpus": pool.threads}
    if not pool.gpus:
        tasks = ray.data.TaskPoolStrategy(size=pool.most)
        return rows.map_batches(_work_on, fn_args=(order,), compute=tasks, **options)
    actors = ray.data.ActorPoolStrategy(
        min_size=1, max_size=pool.most, initial_size=pool.size, max_tasks_in_flight_per_actor=1
    )
    return rows.map_batches(_Actor, fn_args=(order,), compute=actors, num_gpus=pool.gpus, **options)


def _work_on(batch: dict[str, np.ndarray], order: _Order) -> dict[str, list[Any]]:
    mistake = ""
    try:
        for shard in batch["item"].tolist():
            _do(order, shard)
    except UserError as error:
        mistake = str(error)
    except OSError as error:  # a full disk, or a store that refuses
        mistake = explained(error)
    return {name: [value] for name, value in (take_spent() | {"mistake": mistake}).items()}


class _Actor:
    """Its worker starts on first use, as Ray would retry a failing constructor for ever."""

    def __call__(self, batch: dict[str, np.ndarray], order: _Order) -> dict[str, list[Any]]:
        return _work_on(batch, order)


def _do(order: _Order, shard: int) -> None:
    if not (order.root / "manifest.json").exists():
        raise UserError(
            f"{order.root}: other nodes cannot see it. Use an object store or a shared disk."
        )
    if (marker := order.out / "done" / str(shard)).exists():
        return
    if not Quarantine(order.out, shard).begin(order.token):
        raise UserError(
            f"{order.out}: workers keep dying on shard {shard}, most likely for lack of "
            "memory. Lower compute.actors or a batch_tokens, and run the command again."
        )
    os.environ["OMP_NUM_THREADS"] = str(order.threads)
    work = _started(order)
    if torch := sys.modules.get("torch"):  # workers that do without it start faster
        torch.set_num_threads(order.threads)
    marker.write_json(work(shard))


@lru_cache(maxsize=2)  # stages that run side by side take turns in a process
def _started(order: _Order) -> Callable[[int], Any]:
    return cloudpickle.loads(order.worker)(order.device, order.threads)
