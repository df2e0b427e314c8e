"""A job on three nodes, with its files in S3 and its record on an MLflow server."""

import ast
import json
import re
import shlex
import subprocess
import sys
import threading
import time
from pathlib import Path

import loopback
import pyarrow.parquet as pq
import pytest

from prag_ray import UserError
from prag_ray.data.storage.location import Location
from prag_ray.serve.following import Origin
from prag_ray.workspace import lease
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace

ROOT = Path(__file__).parents[2]
PLACEMENT = """
import os
from prag_ray import UserError
from prag_ray.runtime.run import Run
from prag_ray.runtime.shards import map_shards
from prag_ray.workspace.workspace import Workspace

def worker(device, threads):
    import ray
    held = ray.get_runtime_context().get_assigned_resources()
    return lambda _: [device, held, os.environ["CUDA_VISIBLE_DEVICES"]]

for changes in ({}, {"compute.actors": 3, "compute.wait_seconds": 0}):
    with Run.on(Workspace("s3://shop/gpu"), "gpu", changes) as run:
        try:
            out = run.workspace.root / str(len(changes))
            print(map_shards(run, "", worker, range(4), out, "cuda")[0])
        except UserError as error:
            print(error)
"""


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with (
        loopback.s3(tmp_path_factory.mktemp("s3")) as variables,
        pytest.MonkeyPatch.context() as patch,
    ):
        for name, value in variables.items():
            patch.setenv(name, value)
        yield variables


@pytest.fixture(scope="module")
def nodes(s3, tmp_path_factory):
    """The environment for jobs, and the two worker nodes. The second has a logical GPU."""
    folder = tmp_path_factory.mktemp("nodes")
    workers = [{"num_cpus": 1}, {"num_cpus": 2, "num_gpus": 1}]
    with (
        loopback.mlflow(folder) as tracking,
        loopback.cluster(folder, workers, s3 | {"MLFLOW_TRACKING_URI": tracking}) as started,
    ):
        yield started


@pytest.mark.slow
def test_gpu_actors_share_a_card_and_too_many_get_a_message(nodes):
    command = [sys.executable, "-c", PLACEMENT]
    run = subprocess.run(command, env=nodes[0], capture_output=True, text=True, timeout=200)
    assert run.returncode == 0, run.stderr
    first, second = run.stdout.splitlines()
    assert ast.literal_eval(first) == ["cuda", {"CPU": 1, "GPU": 0.5}, "0"]
    assert "3 wanted, each with a CPU and 0.5 GPU, but Ray has room for 2" in second


@pytest.mark.slow
def test_a_job_that_loses_a_node_gives_the_same_citations(
    nodes, shop, sample, small, warm_workers, tmp_path, monkeypatch
):
    """The command is the manual's."""
    (environment, raylets), root = nodes, Location.of("s3://shop/ws")
    Location.of(sample[0]).copy_to(Location.of("s3://shop/reviews.csv"))
    manual = (ROOT / "docs/cluster.md").read_text().replace("\\\n", "")
    command = shlex.split(re.search(r"^ray job submit .*jobs/run.py.*", manual, re.M)[0])
    if warm_workers:
        command[3:3] = ["--runtime-env-json", json.dumps(warm_workers)]
    brief = {"evaluate.agreement": False, "evaluate.pairs": 1, "compute.actors": None}
    command += [f"--set={name}={json.dumps(value)}" for name, value in (small | brief).items()]

    with subprocess.Popen(
        command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True
    ) as job:
        while job.poll() is None and not any(
            (f / "done").children() for f in (root / "stages/explain").children()
        ):
            time.sleep(0.5)
        loopback.kill(raylets[0])
        printed = job.communicate(timeout=400)[0]
    assert (job.returncode, "warning" in printed) == (0, False), printed

    columns = ["user", "item", "citations"]
    ours = pq.read_table((root / "explanations").path, columns=columns, filesystem=root.fs)
    assert ours == pq.read_table(shop / "explanations", columns=columns)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", environment["MLFLOW_TRACKING_URI"])
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    registered = Origin.of("models:/shop@live", None, {}).latest().models["explainer"]
    assert registered.stages == Snapshot.complete(Workspace(str(root))).stages


def test_a_second_writer_is_turned_away_until_the_first_is_dead(s3, monkeypatch):
    monkeypatch.setattr(lease, "RENEW_SECONDS", 0.2)
    first, second = Workspace("s3://shop/two"), Workspace("s3://shop/two")
    with first.writing(), pytest.raises(UserError, match="another run"), second.writing():
        pass

    stalled = threading.Event()
    monkeypatch.setattr(lease._Lease, "_renew", lambda *_: stalled.set())
    with pytest.raises(UserError, match="another run"), first.writing():
        stalled.wait()
        monkeypatch.undo()
        monkeypatch.setattr(lease, "RENEW_SECONDS", 0.2)
        with second.writing():
            second.remember(second.settings(None, {"seed": 2}))
        first.remember(first.settings(None, {"seed": 1}))
    assert Workspace("s3://shop/two").settings().seed == 2


def test_a_write_that_fails_leaves_no_object(s3):
    with pytest.raises(ZeroDivisionError), Location.of("s3://shop/half").writer() as stream:
        stream.write(b"half")
        stream.write(1 / 0)
    assert not Location.of("s3://shop/half").exists()


def test_a_tracking_server_that_is_down_costs_a_warning(s3, sample, prag, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{loopback.free_port()}")
    status, printed = prag("ingest", "s3://shop/untracked", "--reviews", sample[0])
    assert (status, printed.count("MLflow is not recording")) == (0, 1)


def test_a_job_may_not_write_to_its_own_folder(prag, tmp_path, sample):
    folder = tmp_path / "runtime_resources/working_dir_files/ws"
    status, printed = prag("run", folder, "--reviews", sample[0])
    assert (status, "deleted when the job ends" in printed) == (2, True)
