"""`prag serve` in a process of its own, on the tests' Ray."""

import os
import shutil
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from service import Service

from prag_ray.workspace.workspace import Workspace

MARKUP = '<img src=x onerror="document.title=1"> <b>bold</b>'


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="package")
def served(shop, tmp_path_factory):
    """A copy of `shop` in which each review ends with markup."""
    folder = tmp_path_factory.mktemp("served") / "ws"
    shutil.copytree(shop, folder, ignore=shutil.ignore_patterns("mlflow*"))
    for file in (Workspace(folder).folder("ingest") / "reviews").children():
        table = file.read_table()
        texts = pa.array([f"{text} {MARKUP}" for text in table["text"].to_pylist()])
        pq.write_table(table.set_column(4, "text", texts), file.path)
    return folder


@pytest.fixture(scope="package")
def service(served, cluster):
    environment = os.environ | {"RAY_ADDRESS": cluster, "PRAG_API_KEY": "secret"}
    settings = ("--set", "serve.poll_seconds=0.2", "--set", "serve.queue=8")
    settings += ("--set", f"serve.log={served.parent / 'shown'}")
    with Service([str(served), *settings], environment) as running:
        yield running
    assert running.process.returncode == 0


@pytest.fixture
def until():
    def wait(condition):
        end = time.monotonic() + 120
        while not (found := condition()):
            assert time.monotonic() < end
            time.sleep(0.1)
        return found

    return wait


@pytest.fixture
def commit(service, served, sample, prag, until):
    """Runs `prag ingest` on the served workspace until the service follows, and undoes it later."""

    def versions():
        asked = {"/v1/items": None, "/v1/explain": {"pairs": []}, "/v1/recommend": {"session": []}}
        return {service.ask(*request)[1]["version"] for request in asked.items()}

    def change(*arguments):
        old = versions()
        assert prag("ingest", served, *arguments)[0] == 0
        until(lambda: old.isdisjoint(versions()))

    yield change
    change("--items", sample[1], "--set", "explain.candidates=32")
