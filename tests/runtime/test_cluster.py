import os
import socket
import subprocess
import sys

import pytest

from prag_ray import UserError
from prag_ray.runtime.capacity import shard_pool
from prag_ray.workspace.settings import ComputeConfig

SCRIPT = """
import sys, time
from prag_ray.runtime.cluster import connected
from prag_ray.runtime.run import Run
from prag_ray.workspace.workspace import Workspace

with Run.on(Workspace(sys.argv[1]), None, {}) as run:
    run.hold(connected)
    run.tracker.log("probe", {"one": 1})
    import ray
    time.sleep(3)  # Ray would ask the metadata addresses as its head starts
    print(ray.util.get_node_ip_address())
    print(ray.get(ray.remote(lambda: __import__("os").environ["HOME"]).remote()))
"""


def test_start_up_contacts_no_host_and_leaves_home_alone(tmp_path):
    """Any HTTP request would reach the proxy, which is a socket of this test."""
    (home := tmp_path / "home").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "no_proxy": "127.0.0.1,localhost",
        }
        environment |= {"http_proxy": address, "https_proxy": address}
        command = [sys.executable, "-c", SCRIPT, tmp_path / "ws"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    assert (done.stdout.split(), done.stderr) == (["127.0.0.1", str(home)], "")
    assert not list(home.glob("*ray*"))


def test_asking_for_more_than_the_machine_has_gets_a_message(cluster):
    with pytest.raises(UserError, match=r"Lower compute\.actors"):
        shard_pool(ComputeConfig(actors=10_000), tasks=10_000, gpu=False)
