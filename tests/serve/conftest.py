"""`prag serve` in a process of its own, on the tests' Ray."""

import os
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from service import Service

from prag_ray.pipeline.workspace import Workspace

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
    with Service([str(served), *settings], environment) as running:
        yield running
    assert running.process.returncode == 0
