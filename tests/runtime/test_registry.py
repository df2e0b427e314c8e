"""A registered version in MLflow's own loader, and on a server that is slow with files."""

import json
import os
import tarfile
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import mlflow
import pandas as pd
import pytest

import prag_ray
from prag_ray.runtime.registry import Registration, register
from prag_ray.runtime.run import Run
from prag_ray.workspace.workspace import Workspace


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A workspace with a version from before `MLmodel`."""
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(Path(__file__).parents[1] / "promises/examples/format-2.tar.xz") as file:
        file.extractall(folder, filter="data")
    return folder / "ws"


def registered(workspace, name):
    with Run.reading(Workspace(workspace), None, {}) as run:
        register(run, Registration.parse(name))


@pytest.fixture(scope="module")
def loaded(stored):
    registered(stored, "shop@live")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{stored}/mlflow.db")
        patch.setenv("MLFLOW_ALLOW_PICKLE_DESERIALIZATION", "false")
        return mlflow.pyfunc.load_model("models:/shop@live")


def test_mlflow_loads_a_version_that_answers_as_its_workspace(loaded, stored):
    model, session = prag_ray.load(stored), ["alder-tent", "alder-bag"]
    rows = [{"session": session, "k": 3}, {"session": session[:1], "exclude": session}]
    rows.append({"session": session, "exclude_seen": True})
    lists = [model.recommend(**row) for row in rows]
    assert loaded.predict(rows) == loaded.predict(pd.DataFrame(rows)) == lists
    pd.DataFrame(rows).to_parquet(file := stored.with_name("rows.parquet"))
    assert loaded.predict(pd.read_parquet(file)) == lists
    assert loaded.get_raw_model().recommend(session, k=3) == lists[0]

    [alike] = loaded.predict([{"items": "alder-tent"}], {"method": "related"})
    assert alike == model.related("alder-tent")
    answers = json.loads(stored.with_name("answers.json").read_text())
    assert loaded.predict([{"item": "alder-tent"}], {"method": "summarize"}) == [
        answers["summarize"]
    ]
    [why] = loaded.predict([{"item": "alder-tent", "user": "shopper-001"}], {"method": "explain"})
    assert why["citations"] == answers["explain"]["citations"]


@pytest.mark.parametrize(
    ("rows", "method", "message"),
    [
        ([{}], "_snapshot", "use one of recommend"),
        (["alder-tent"], "explain", "a list of dicts"),
        ([{"item": "alder-tent"}, {"user": "shopper-001"}], "explain", "row 1: missing .* 'item'"),
        ([{"sesion": []}], "recommend", "row 0: .*sesion"),
    ],
)
def test_a_wrong_request_gets_a_message(loaded, rows, method, message):
    with pytest.raises(prag_ray.UserError, match=message):
        loaded.predict(rows, {"method": method})


class SlowStore(BaseHTTPRequestHandler):
    def do_PUT(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.endswith("/model/MLmodel"):
            time.sleep(1.5)
        with suppress(ConnectionError):
            self.send_response(200)
            self.end_headers()


def test_an_upload_may_take_longer_than_a_request(stored, monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "slow")
    client = mlflow.MlflowClient(f"sqlite:///{stored}/mlflow.db")
    with ThreadingHTTPServer(("127.0.0.1", 0), SlowStore) as server:
        client.create_experiment("slow", url := f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            registered(stored, "slow")
        finally:
            server.shutdown()
    assert client.get_model_version("slow", "1").source.startswith(url)
    assert os.environ["MLFLOW_HTTP_REQUEST_TIMEOUT"] == "1"
