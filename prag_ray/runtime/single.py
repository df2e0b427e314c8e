"""One piece of a stage's work on a worker, so that the driver holds only its report."""

from collections.abc import Callable
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.runtime.run import Run
from prag_ray.runtime.shards import map_shards


def on_worker(
    run: Run, topic: str, work: Callable[[int], Any], out: Location, wide: bool = False
) -> Any:
    """`work` is given its number of threads. It is not done again once `out` has its report."""
    return map_shards(run, topic, partial(_worker, work), [0], out, "cpu", wide)[0]


def _worker(work: Callable[[int], Any], device: Device, threads: int) -> Callable[[int], Any]:
    def limited(_: int) -> Any:
        with threadpool_limits(threads):
            return work(threads)

    return limited
