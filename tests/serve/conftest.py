"""Plain `prag serve`, with a Ray of its own."""

import json
import os
import re
import shutil
import socket
import time
from contextlib import ExitStack, contextmanager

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
def launched(served):
    environment = os.environ | {"PRAG_API_KEY": "secret"}
    environment.pop("RAY_JOB_CONFIG_JSON_ENV_VAR", None)  # its replicas are then its children
    settings = ("--set", "serve.poll_seconds=0.2", "--set", "serve.queue=8")
    settings += ("--set", f"serve.log={served.parent / 'shown'}")
    running = Service([str(served), *settings], environment)
    yield running
    running.__exit__()
    assert running.process.returncode == 0


@pytest.fixture(scope="package")
def service(launched):
    return launched.ready()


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
        nowhere = {"pairs": [{"item": "nowhere"}]}
        asked = {"/v1/items": None, "/v1/explain": nowhere, "/v1/recommend": {"session": []}}
        return {service.ask(*request)[1]["version"] for request in asked.items()}

    def change(*arguments):
        old = versions()
        assert prag("ingest", served, *arguments)[0] == 0
        until(lambda: old.isdisjoint(versions()))

    yield change
    change("--items", sample[1], "--set", "explain.candidates=32")


@pytest.fixture
def unworded(served, commit, tmp_path):
    """The service has no stored wording."""
    wordings = shutil.move(served / "stages/wordings", tmp_path)
    commit("--set", "explain.candidates=31")
    yield
    shutil.move(wordings, served / "stages")


@pytest.fixture
def full_queue(service, unworded, until):
    """Fills /v1/explain with requests that wait for a stopped explainer. Yields their sockets."""

    @contextmanager
    def filled():
        body = json.dumps({"pairs": [{"item": "fjell-bag"}], "deadline_ms": 60_000})
        request = (
            "POST /v1/explain HTTP/1.1\r\nHost: here\r\nAuthorization: Bearer secret\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
        ).encode()
        [explainer] = service.replicas("explainer")
        with ExitStack() as stack:
            explainer.suspend()
            stack.callback(explainer.resume)
            clients = [
                stack.enter_context(socket.create_connection(("127.0.0.1", service.port), 60))
                for _ in range(40)
            ]
            for client in clients:
                client.sendall(request)
            until(lambda: waiting() == 8)
            yield clients
        until(lambda: waiting() == 0)

    def waiting():
        return float(re.search(r'deployment="explainer"} (.*)', service.ask("/metrics")[1])[1])

    return filled
