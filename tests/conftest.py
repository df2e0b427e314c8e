"""Real Ray on loopback, and one workspace on the synthetic sample that most tests read."""

import json
import os
import shutil
import sys
from contextlib import closing
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import settings

import prag_ray.runtime  # sets the environment before Ray, MLflow or transformers is imported
from prag_ray.cli.main import app, main
from prag_ray.data.sample import sample_files
from prag_ray.runtime.environment import ONE_LOOP, PROXY_HOOK
from prag_ray.runtime.forking import Forker
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace

for name in ("RAY_ADDRESS", "MLFLOW_TRACKING_URI"):
    os.environ.pop(name, None)
prag_ray.runtime.set_defaults()
os.environ.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))  # for jobs that join our Ray

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SMALL = {
    "compute.actors": 1,
    "retriever.dropout": 0,
    "retriever.epochs": 10,
    "keywords.epochs": 3,
    "evaluate.judged": 40,
    "gru4rec.epochs": 4,
    "gru4rec.negatives": 64,
    "ranker.trees": 30,
    "ranker.epochs": 2,
    "baskets.slates": 500,
    "baskets.trees": 20,
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """With `--dist loadgroup`, one process builds `shop` while another runs the other tests."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("shop" if "shop" in item.fixturenames else "rest"))


@pytest.fixture(scope="session")
def small():
    """The settings of `shop`."""
    return SMALL


@pytest.fixture(scope="session")
def warm_workers():
    """Every Ray job of the tests, Serve's too, forks its workers from one process."""
    if sys.platform != "linux":
        yield
        return
    # Serve reads these when it is imported, which is before a forked worker has a job.
    forker = Forker(["prag_ray.stages.whole_run", "ray.serve", "peft"], PROXY_HOOK | ONE_LOOP)
    with closing(forker), pytest.MonkeyPatch.context() as patch:
        job = {"runtime_env": {"py_executable": forker.python}}
        patch.setenv("RAY_JOB_CONFIG_JSON_ENV_VAR", json.dumps(job))
        yield job["runtime_env"]


@pytest.fixture(scope="session")
def cluster(warm_workers):
    import ray

    from prag_ray.runtime.cluster import connect

    connect()
    yield ray.get_runtime_context().gcs_address
    ray.shutdown()


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The paths of the sample's reviews, titles and events."""
    folder = tmp_path_factory.mktemp("sample")
    for name, content in sample_files().items():
        (folder / name).write_bytes(content)
    return [folder / name for name in sample_files()]


@pytest.fixture(scope="session")
def shop(cluster, tmp_path_factory):
    """The finished workspace of `prag demo`. Tests that write use `copy`."""
    folder = tmp_path_factory.mktemp("shop") / "ws"
    changes = [f"--set={name}={value}" for name, value in SMALL.items()]
    app(["demo", str(folder), *changes], standalone_mode=False)
    return folder


@pytest.fixture
def copy(shop, tmp_path):
    return shutil.copytree(shop, tmp_path / "copy", ignore=shutil.ignore_patterns("mlflow*"))


@pytest.fixture(scope="session")
def snapshot(shop):
    return Snapshot.complete(Workspace(shop))


@pytest.fixture(scope="session")
def holding():
    """The files below a folder in which a text stands, also compressed."""

    def content(file):
        if file.suffix == ".parquet":
            return str(pq.read_table(file, partitioning=None).to_pylist())
        return file.read_bytes().decode(errors="replace")

    return lambda folder, text: [f for f in folder.rglob("*") if f.is_file() and text in content(f)]


@pytest.fixture
def prag(monkeypatch, capsys):
    """Runs the command in this process, and returns its exit status and all that it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["prag", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        return ended.value.code, printed.err + printed.out

    return run
