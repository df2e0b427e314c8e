import os
import selectors
import shutil
import socket
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest
import yaml

from prag_ray import UserError
from prag_ray.data.reviews.passages import readable
from prag_ray.explain.explanation import Request
from prag_ray.serve.following import Follower, Origin
from prag_ray.workspace.explainer import load_explainer
from prag_ray.workspace.recommender import StoredRecommender

ASKED = {"session": ["alder-tent"], "k": 3, "explain": True, "deadline_ms": 100}


@contextmanager
def load(service):
    """Yields the statuses that one busy client has seen."""
    statuses, done = Counter(), threading.Event()

    def client():
        while not done.wait(0.02):
            try:
                statuses[service.ask("/v1/recommend", ASKED)[0]] += 1
            except ConnectionResetError:
                statuses["lost"] += 1

    with ThreadPoolExecutor() as pool:
        running = pool.submit(client)
        try:
            yield statuses
        finally:
            done.set()
        running.result()


def begun(service, length):
    """A request for a list, without its body."""
    client = socket.create_connection(("127.0.0.1", service.port), 60)
    client.sendall(
        b"POST /v1/recommend HTTP/1.1\r\nHost: here\r\nAuthorization: Bearer secret\r\n"
        b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n" % length
    )
    return client


def test_a_missed_deadline_gives_a_quotation_and_the_wording_comes_later(
    service, snapshot, unworded
):
    body = {"pairs": [{"item": snapshot.corpus.items[n]} for n in range(12)]}

    def ask(deadline_ms):
        return service.ask("/v1/explain", body | {"deadline_ms": deadline_ms})[1]["explanations"]

    quoted = [answer for answer in ask(0) if answer["text"]]
    assert len(quoted) >= 10
    assert all(a["text"] == readable(a["citations"][0]["quote"]) for a in quoted)
    assert {a["kind"] for a in quoted} == {"quoted"}
    worded = ask(60_000)
    [explainer] = service.replicas("explainer")
    explainer.suspend()  # what it has worded once, it is not asked for again
    try:
        assert ask(0) == worded
    finally:
        explainer.resume()
    assert "generated" in {answer["kind"] for answer in worded}


def test_a_new_commit_is_followed_and_no_request_is_dropped(service, commit, tmp_path):
    (tmp_path / "titles.csv").write_text("item,title\nalder-tent,Renamed\n")
    with load(service) as statuses:
        commit("--items", tmp_path / "titles.csv")
    assert service.ask("/v1/items?q=renamed")[1]["items"][0]["item"] == "alder-tent"
    assert set(statuses) == {200}


def test_work_that_misses_a_cleared_shard_waits_for_the_new_model(copy, prag, tmp_path):
    origin = Origin.of(str(copy), None, {"serve.poll_seconds": 1e6})
    follower = Follower(origin, ("explainer",), lambda models, _: models["explainer"])
    old = follower.loaded.version
    (tmp_path / "titles.csv").write_text("item,title\nalder-tent,Renamed\n")
    prag("ingest", copy, "--items", tmp_path / "titles.csv")
    version, items = follower.use(
        lambda snapshot: (snapshot.folder("items") / "items/part-00000.parquet").read_table()
    )
    assert version != old
    assert items["title"].drop_null().to_pylist() == ["Renamed"]


def test_a_full_queue_refuses_and_clients_that_hang_up_wedge_nothing(service, full_queue):
    with full_queue() as clients, selectors.DefaultSelector() as waiting:
        for client in clients:
            waiting.register(client, selectors.EVENT_READ)
        assert all(b" 429 " in key.fileobj.recv(4096) for key, _ in waiting.select(60))
        status, answer = service.ask("/v1/recommend", ASKED)
        reasons = {row["explanation"]["reason"] for row in answer["items"]}
        assert (status, reasons - {"unknown item"}) == (200, {"explainer unavailable"})
    assert service.ask("/v1/explain", {"pairs": [{"item": "alder-tent"}]})[0] == 200


def test_a_burst_of_lists_is_refused_past_the_queue(service):
    """Lists are made on the event loop, where a burst could wait unseen."""
    body = b'{"session": ["alder-tent"]}'
    with ExitStack() as stack:
        clients = [stack.enter_context(begun(service, len(body))) for _ in range(40)]
        [recommender] = service.replicas("recommender")
        assert service.ask("/v1/items")[0] == 200
        recommender.suspend()
        for client in clients:
            client.sendall(body)
        recommender.resume()
        statuses = Counter(client.recv(4096).split()[1] for client in clients)
    assert (set(statuses), statuses[b"200"] >= 8) == ({b"200", b"429"}, True)


def test_replicas_that_are_killed_under_load_come_back(service, until):
    def reason():
        answer = service.ask("/v1/recommend", ASKED | {"deadline_ms": 60_000})[1]
        return answer["items"][0]["explanation"]["reason"]

    def kill(deployment):
        [replica] = service.replicas(deployment)
        replica.kill()
        until(lambda: replica not in service.replicas(deployment))

    assert reason() is None
    with load(service) as statuses:
        kill("explainer")
        until(lambda: service.ask("/healthz")[1]["explainer"] == "down")
        assert reason() is None  # a known sentence needs no explainer
    assert set(statuses) == {200}
    with load(service) as statuses:
        kill("recommender")
        assert reason() is None
    assert statuses.pop("lost", 0) <= 1  # the request that it had in hand
    assert set(statuses) <= {200}
    until(lambda: service.ask("/healthz")[1].get("explainer") == "ready")


def test_nothing_listens_beyond_loopback(service):
    family = psutil.Process(service.process.pid)
    hosts = {
        found.laddr.ip.removeprefix("::ffff:")
        for process in (family, *family.children(recursive=True))
        for found in process.net_connections("tcp")
        if found.status == psutil.CONN_LISTEN
    }
    assert hosts and hosts <= {"127.0.0.1", "::1"}


def test_a_registered_model_opens_whole_and_its_alias_is_followed(
    copy, snapshot, prag, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(copy.parent / "cache"))
    status, printed = prag("run", copy, "--register", "shop@live")
    assert (status, "version 1. Serve it with" in printed) == (0, True)
    assert "version 1." in prag("run", copy, "--register", "shop")[1]
    assert "version 2." in prag("run", copy, "--register=shop", "--set=sessions.model=sknn")[1]

    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{copy}/mlflow.db")
    origin = Origin.of("models:/shop@live", None, {"serve.poll_seconds": 1e6})
    follower = Follower(origin, ("explainer", "recommender"), lambda models, _: models)
    assert follower.loaded.version == "shop/1"
    assert prag("run", copy, "--register", "shop@live")[0] == 0
    shutil.rmtree(copy / "stages")
    follower.refresh()
    version, models, _ = follower.loaded
    assert (version, StoredRecommender.of(models["recommender"]).load().model) == ("shop/2", "sknn")
    asked = [Request("shopper-001", "alder-tent")]
    assert load_explainer(models["explainer"]).candidates(asked) == load_explainer(
        snapshot
    ).candidates(asked)
    with pytest.raises(UserError, match="MLFLOW_TRACKING_URI"):
        Origin.of("models:/shop@other", None, {}).latest()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("serve {ws} --host 0.0.0.0", "PRAG_API_KEY"),
        ("serve {ws} --port {taken}", "Choose another address or port"),
        ("serve {ws}/new --port {free}", "no trained model"),
        ("serve models:/shop@live", "MLFLOW_TRACKING_URI"),
        ("run {ws} --register shop@latest", "NAME@ALIAS"),
    ],
)
def test_mistakes_give_one_message(copy, prag, arguments, message):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        with socket.create_server(("127.0.0.1", 0)) as other:
            ports = {"taken": taken.getsockname()[1], "free": other.getsockname()[1]}
        status, printed = prag(*arguments.format(ws=copy, **ports).split())
    assert (status, printed.count("\n"), message in printed) == (2, 1, True)


def test_the_config_file_names_the_deployments_and_needs_a_key(shop, monkeypatch):
    from ray.serve._private.build_app import build_app
    from ray.serve.schema import ServeDeploySchema

    from prag_ray.serve.app import Arguments, build

    file = Path(__file__).parents[2] / "configs/serve.yaml"
    [config] = ServeDeploySchema.model_validate(yaml.safe_load(file.read_text())).applications
    arguments = Arguments(**config.args | {"model": os.fspath(shop)})
    with pytest.raises(UserError, match="PRAG_API_KEY"):
        build(arguments)
    monkeypatch.setenv("PRAG_API_KEY", "secret")
    built = build_app(build(arguments), name=config.name)
    named = {d.name for d in config.deployments}
    assert named | {"gateway"} == {d.name for d in built.deployments}


def test_uploads_that_stall_hold_up_nobody(service):
    with ExitStack() as stack:
        clients = [stack.enter_context(begun(service, 15)) for _ in range(250)]
        for client in clients:
            client.sendall(b"{")
        assert {service.ask("/v1/recommend", {"session": []})[0] for _ in range(20)} == {200}
        clients[0].sendall(b'"session": []}')
        assert b" 200 " in clients[0].recv(4096)
