"""Sizes pools of workers to the nodes that the cluster has, or can get."""

import math
import os
import threading
import time
from typing import NamedTuple

import ray
from ray.autoscaler.sdk import request_resources
from ray.autoscaler.v2.sdk import get_cluster_status

from prag_ray.errors import UserError
from prag_ray.workspace.settings import ComputeConfig

MAX_THREADS = 8  # more do not speed up models of this size
LOCAL_WORKERS = 4  # each holds its own models, so a laptop's other cores go to threads

_ASKING = threading.Lock()  # a cluster has one request for resources, which each call replaces


class Node(NamedTuple):
    cpus: float
    gpus: float


class Pool(NamedTuple):
    size: int
    most: int  # that it may grow to, as nodes join
    threads: int  # and `gpus`, of each member
    gpus: float


def shard_pool(compute: ComputeConfig, tasks: int, gpu: bool, wide: bool = False) -> Pool:
    """Every stage gets the same number of threads, so that a loaded model suits the next.

    Only a `wide` task gets as many as a node has.
    """
    gpus = compute.gpu_share if gpu else 0
    nodes = enough(min(compute.actors or 1, tasks), gpus, "compute.actors", compute.wait_seconds)
    size = min(compute.actors or math.inf, room := _room(nodes, 1, gpus))
    if not compute.actors and len(nodes) == 1 and not gpu:
        size = min(room, LOCAL_WORKERS)
    threads, size = _threads(nodes, 1 if wide else int(size), gpus), int(min(size, tasks))
    most = tasks if os.environ.get("RAY_ADDRESS") and not compute.actors else size
    return Pool(size, most, threads, gpus)


def train_pool(compute: ComputeConfig, sharing: bool) -> Pool:
    """A worker takes a whole GPU, as NCCL cannot share one. `sharing` leaves half the CPUs free."""
    size, gpus = compute.train_workers, int(compute.device == "cuda")
    nodes = enough(size, gpus, "compute.train_workers", compute.wait_seconds)
    nodes = [node._replace(cpus=node.cpus / (1 + sharing)) for node in nodes]
    return Pool(size, size, _threads(nodes, size, gpus), gpus)


def enough(size: int, gpus: float, setting: str, seconds: float) -> list[Node]:
    """The nodes, once they can hold `size` processes. Ray itself would wait for ever."""
    with _ASKING:
        return _enough(size, gpus, setting, seconds)


def _enough(size: int, gpus: float, setting: str, seconds: float) -> list[Node]:
    nodes = _nodes()
    if _room(nodes, 1, gpus) < size and os.environ.get("RAY_ADDRESS"):
        request_resources(
            bundles=[{"CPU": 1} | ({"GPU": math.ceil(gpus)} if gpus else {})]
            * math.ceil(size * (gpus or 1))
        )
        try:
            end = time.monotonic() + seconds
            while _room(nodes := _nodes(), 1, gpus) < size and (
                time.monotonic() < end or _launching()
            ):
                time.sleep(1)
        finally:
            request_resources(bundles=[])
    if (room := _room(nodes, 1, gpus)) >= size:
        return nodes
    if gpus and not any(node.gpus for node in nodes):
        raise UserError(f"{setting}: Ray has no GPU. Add one, or use --set compute.device=cpu.")
    needs = f"a CPU and {gpus:g} GPU" if gpus else "a CPU"
    raise UserError(
        f"{setting}: {size} wanted, each with {needs}, but Ray has room for {room}. "
        f"Lower {setting}, or add nodes."
    )


def _room(nodes: list[Node], threads: int, gpus: float) -> int:
    return sum(
        int(min(node.cpus // threads, node.gpus / gpus + 1e-9 if gpus else math.inf))
        for node in nodes
    )


def _threads(nodes: list[Node], size: int, gpus: float) -> int:
    return next((n for n in range(MAX_THREADS, 1, -1) if _room(nodes, n, gpus) >= size), 1)


def _nodes() -> list[Node]:
    alive = (node["Resources"] for node in ray.nodes() if node["Alive"])
    return [Node(resources.get("CPU", 0), resources.get("GPU", 0)) for resources in alive]


def _launching() -> bool:
    """Whether the autoscaler has nodes on their way."""
    status = get_cluster_status(ray.get_runtime_context().gcs_address)
    return bool(status.pending_launches or status.pending_nodes)
