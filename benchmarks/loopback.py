"""A Ray cluster of several nodes, an S3 server and an MLflow server, all on loopback."""

import json
import os
import secrets
import signal
import socket
import sys
import threading
import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from prag_ray.data.storage.location import Location
from prag_ray.runtime.environment import SHARED

BIN = Path(sys.executable).parent


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def kill(process: psutil.Process) -> None:
    """With all that it has started, at once, as when a machine fails."""
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


@contextmanager
def running(
    command: Sequence[object], environment: Mapping[str, str], log: Path, ready: str | None = None
) -> Iterator[psutil.Popen]:
    """`ready` is a URL that answers once the server does."""
    with log.open("w") as out:
        process = psutil.Popen(
            list(map(str, command)), env=environment, stdout=out, stderr=out, cwd=log.parent
        )
    try:
        end = time.monotonic() + 180
        while ready:
            with suppress(OSError), urllib.request.urlopen(ready, timeout=10):
                break
            if process.poll() is not None or time.monotonic() > end:
                raise RuntimeError(log.read_text())
            time.sleep(0.3)
        yield process
    finally:
        kill(process)
        process.wait()


@contextmanager
def s3(folder: Path) -> Iterator[dict[str, str]]:
    """moto's server with the bucket `shop`. Yields the variables that lead to it."""
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [BIN / "moto_server", "--host", "127.0.0.1", "--port", port]
    with running(command, os.environ, folder / "s3.log", f"{url}/moto-api/"):
        urllib.request.urlopen(
            urllib.request.Request(f"{url}/shop", b"", {"Content-Type": "text/xml"}, method="PUT")
        ).close()
        yield {
            "AWS_ENDPOINT_URL": url,
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_EC2_METADATA_DISABLED": "true",
        }


@contextmanager
def mlflow(folder: Path) -> Iterator[str]:
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [BIN / "mlflow", "server", "--host", "127.0.0.1", "--port", port, "--workers", 1]
    environment = os.environ | SHARED | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with running(command, environment, folder / "mlflow.log", f"{url}/health"):
        yield url


@contextmanager
def cluster(
    folder: Path, workers: Sequence[Mapping[str, int]], variables: Mapping[str, str]
) -> Iterator[tuple[dict[str, str], list[psutil.Process]]]:
    """A head without CPUs, and worker nodes with the given `num_cpus` and `num_gpus`.

    Yields the environment in which `ray job submit` reaches it, and the workers' raylets.
    """
    (folder / "ray_bootstrap_config.yaml").write_text("{}\n")  # or the head asks for its cloud
    environment = os.environ | SHARED | dict(variables)
    environment.pop("RAY_JOB_CONFIG_JSON_ENV_VAR", None)
    environment.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
    environment |= {
        "HOME": str(folder),
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # keeps every node on loopback
        "RAY_USAGE_STATS_REPORT_URL": "",
    }
    note, log = folder / "cluster.json", folder / "cluster.log"
    with running([sys.executable, __file__, json.dumps(workers), note], environment, log) as keeper:
        while not note.exists():
            if keeper.poll() is not None:
                raise RuntimeError(log.read_text())
            time.sleep(0.3)
        addresses, raylets = json.loads(note.read_text())
        yield environment | addresses, list(map(psutil.Process, raylets))


@contextmanager
def worked(raylets: Sequence[psutil.Process]) -> Iterator[list[float]]:
    """Afterwards, the list has the CPU seconds of each node's processes."""
    seen: list[dict[int, float]] = [{} for _ in raylets]
    ended, totals = threading.Event(), list[float]()

    def watch() -> None:
        while not ended.wait(0.5):
            for raylet, own in zip(raylets, seen, strict=True):
                with suppress(psutil.Error):
                    own |= {p.pid: sum(p.cpu_times()[:2]) for p in raylet.children(recursive=True)}

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield totals
    finally:
        ended.set()
        watcher.join()
        totals += (sum(own.values()) for own in seen)


def _keep(workers: str, note: str) -> None:
    """Starts the nodes, and waits to be killed with them."""
    from ray.cluster_utils import Cluster

    nodes, port = Cluster(), free_port()
    for options in [
        {"num_cpus": 0, "include_dashboard": True, "dashboard_port": port},
        *json.loads(workers),
    ]:
        nodes.add_node(dashboard_agent_listen_port=free_port(), **options)
    raylets = [node.all_processes["raylet"][0].process.pid for node in nodes.worker_nodes]
    addresses = {"RAY_ADDRESS": nodes.address, "RAY_API_SERVER_ADDRESS": f"http://127.0.0.1:{port}"}
    Location.of(note).write_json([addresses, sorted(raylets)])
    signal.pause()


if __name__ == "__main__":
    _keep(*sys.argv[1:])
