"""A program written against the manual of the first release. It is frozen: never edit it to pass.

It uses every documented command, flag, setting, function and route, on that release's example.
"""

import csv
import gzip
import json
import os
import pickle
import runpy
import shlex
import shutil
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib import import_module
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest
import yaml
from ray import serve
from service import Service

import prag_ray

ROOT = Path(__file__).parents[2]
PRESETS = json.loads((Path(__file__).with_name("examples") / "settings-1.json").read_text())
FIELDS = {
    *("user", "item", "rating", "polarity", "kind", "text", "reason", "keywords"),
    *("citations", "support", "reviews"),
}
TABLES = {
    "reviews": {"review_id", "user", "item", "rating", "text", "time", "split"},
    "items": {"item", "title"},
    "events": {"session", "item", "time", "split"},
    "rejected": {"row", "reason", "content"},
    "rejected_events": {"row", "reason", "content"},
    "explanations": FIELDS,
}
READING = "--encoding utf-8 --column item=item"


@pytest.fixture
def do(unpack, prag):
    unpack(1)

    def run(command):
        status, printed = prag(*shlex.split(command))
        assert status == 0, printed
        return printed

    return run


def rows(file):
    with Path(file).open(encoding="utf-8-sig", newline="") as text:
        return list(csv.DictReader(text))


def remembered(folder):
    sections = json.loads(Path(folder, "manifest.json").read_text())["settings"]
    seed = sections.pop("seed")
    return {"seed": seed} | {f"{s}.{k}": v for s, keys in sections.items() for k, v in keys.items()}


@pytest.mark.parametrize("preset", PRESETS)
def test_every_setting_has_its_default_and_can_be_set(do, preset):
    values = PRESETS["default"] | PRESETS[preset]
    typed = (f"{name}={v if isinstance(v, str) else json.dumps(v)}" for name, v in values.items())
    Path("own.yaml").write_text(yaml.safe_dump({"seed": 5, "data": {"split": "none"}}))
    for flags in (
        f"--config {preset}",
        f"--config {ROOT}/configs/{preset}.yaml",
        "--config own.yaml " + shlex.join(f"--set={change}" for change in typed),
    ):
        do(f"ingest new --reviews added.csv {flags}")
        assert remembered("new").items() >= values.items()


def test_the_demo_writes_every_documented_file(do, shop):
    """`shop` is what `prag demo DIR --set …` has made."""
    shutil.copytree(shop, "demo")
    assert "After " in do("demo")
    for name, columns in TABLES.items():
        assert set(pq.read_table(f"demo/{name}").column_names) >= columns
    for name in ("manifest.json", "report.html", "mlflow.db", "mlflow", "ray.log"):
        assert Path("demo", name).exists()
    ours, theirs = (json.loads(Path(f, "metrics.json").read_text()) for f in ("demo", "ws"))
    assert ours.keys() >= theirs.keys()
    for section in ("rating", "query", "controls", "sessions", "recommender", "popularity"):
        assert ours[section].keys() >= theirs[section].keys()
    kinds = {f"entail_{kind}{n}" for kind in ("generated", "quoted") for n in ("", "_n")}
    assert ours["explanations"].keys() >= theirs["explanations"].keys() - kinds


def test_ingest(do):
    files = f"--reviews reviews.csv --items items.csv --events events.csv {READING}"
    assert "test" in do(f"ingest other {files} --test-events events.csv --trust-pickle")

    Path("nete/1").mkdir(parents=True)
    review = {"user": "u", "item": "i", "rating": 5, "template": ("zip", "good", "A good zip.", 1)}
    Path("nete/reviews.pickle").write_bytes(pickle.dumps([review | {"user": u} for u in "abc"]))
    for place, name in enumerate(("train", "validation", "test")):
        Path(f"nete/1/{name}.index").write_text(str(place))
    assert "3 reviews" in do("ingest third --reviews nete --trust-pickle")


def test_run_takes_its_flags(do, prag):
    """A test log that is no log stops the run after every flag has been read."""
    files = "--reviews reviews.csv --items items.csv --events events.csv --test-events items.csv"
    status, printed = prag(*f"run new {files} {READING} --config default".split())
    assert (status, "items.csv: no column 'session'" in printed) == (2, True)


def test_batch_results_go_over_those_of_the_release(do):
    pairs, lists = (rows(f"out/{name}.csv") for name in ("explained", "next"))
    for to in ("out/explained", "out/explained.csv"):
        do(f"explain ws --pairs pairs.csv --to {to} --polarity positive {READING}")
    assert set(pq.read_table("out/explained").column_names) >= {*FIELDS, "note"}
    shown = ("user", "item", "polarity", "kind", "reason", "note")
    assert [[row[name] for name in shown] for row in rows("out/explained.csv")] == [
        [row[name] for name in shown] for row in pairs
    ]
    do(f"recommend ws --events sessions.csv --to out/next.csv --k 3 {READING}")
    assert [row["item"] for row in rows("out/next.csv")] == [row["item"] for row in lists]
    do("recommend ws --events sessions.csv --to out/next --explain --k 2")
    [first, *_] = listed = pq.read_table("out/next").to_pylist()
    assert (len(listed), first["rank"], first["explanation"].keys() >= FIELDS) == (4, 1, True)
    assert "negative" in do("explain ws --item alder-tent --user shopper-001 --polarity negative")


def test_an_update_that_was_made_already(do):
    assert "already" in do(f"update ws --add added.csv --remove erased.csv {READING}")


def test_a_comparison(do):
    do("compare ws --export out/splits")
    tests = [row for row in pq.read_table("out/splits/reviews").to_pylist() if row["sampled"]]
    pd.DataFrame(tests).assign(text="It is fine.").to_csv("mine.csv", index=False)
    targets = pq.read_table("out/splits/targets").to_pandas().assign(rank=1)
    targets[["session", "rank", "item"]].to_csv("lists.csv", index=False)
    added = "--add mine=mine.csv --add lists=lists.csv"
    do(f"compare ws --systems prag,random {added} --sheet sheet.csv {READING}")
    rated = pd.read_csv("sheet.csv").assign(fluency="a", informativeness="same")
    rated.to_csv("rated.csv", index=False)
    assert "mine" in do("compare ws --score rated.csv")
    assert float(rows("ws/comparison/next_items.csv")[-1]["hr_at_20"]) == 1


def test_the_reader_is_drafted_and_tuned(do):
    small = "--set reader.model=google/flan-t5-small --set tuning.drafts=2 --set tuning.epochs=1"
    do(f"reader draft ws --to drafts.csv {small}")
    assert rows("drafts.csv")[0].keys() >= {"polarity", "keywords", "evidence", "text"}
    assert "tuned on" in do(
        "reader tune ws --examples drafts.csv --encoding utf-8 --column text=text"
    )


def test_fetch(do, monkeypatch):
    folder = Path("mirror/snap.stanford.edu/data/amazon/productGraph/categoryFiles")
    folder.mkdir(parents=True)
    for name in ("reviews_Tents_5", "meta_Tents"):
        (folder / f"{name}.json.gz").write_bytes(gzip.compress(b"{}"))
    handler = partial(SimpleHTTPRequestHandler, directory="mirror")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("PRAG_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert "amazon2023" in do("fetch")
        do("fetch amazon2014/Tents --to sets")
        server.shutdown()
    assert Path("sets/amazon2014/meta_Tents.json.gz").exists()


def test_the_steps_of_a_run_and_the_python_api(do):
    do("ingest ws --reviews reviews.csv --items items.csv --events events.csv")
    for step in ("embed", "train", "explain", "evaluate", "report"):
        do(f"{step} ws --set compute.actors=1")
    assert "version " in do("run ws --trust-pickle --register shop@next")
    model = prag_ray.run(
        "ws",
        reviews="reviews.csv",
        items=pd.read_csv("items.csv"),
        events=Path("events.csv"),
        test_events=None,
        config=None,
        settings={"compute.actors": 1},
        columns={},
        encoding="utf-8",
        trust_pickle=False,
        register="shop",
    )
    assert isinstance(model, prag_ray.Model)
    answer = prag_ray.load("ws").explain("alder-tent", user="shopper-001", polarity="positive")
    assert answer.keys() >= FIELDS
    assert answer["citations"][0].keys() >= {"review_id", "start", "end", "quote"}
    listed = model.recommend(["alder-tent"], k=3, exclude=["alder-tent"], explain=True, user="u")
    assert [found.keys() >= {"item", "score", "explanation"} for found in listed] == [True] * 3
    assert len(model.recommend(["alder-tent"])) == 20
    with pytest.raises(prag_ray.UserError):
        prag_ray.load("nowhere")


def test_the_service_of_a_registered_version(do, cluster):
    variables = {"MLFLOW_TRACKING_URI": "sqlite:///ws/mlflow.db", "PRAG_API_KEY": "secret"}
    arguments = ["models:/shop@live", "--host", "127.0.0.1", "--set", "serve.queue=4"]
    with Service(arguments, os.environ | variables | {"RAY_ADDRESS": cluster}) as service:

        def ask(path, body=None):
            status, answer = service.ask(path, body)
            assert status == 200, answer
            return answer

        pair = {"item": "alder-tent", "user": "shopper-001", "session": [], "polarity": "positive"}
        answer = ask("/v1/explain", {"pairs": [pair], "deadline_ms": 60_000})
        assert (answer["version"], answer["explanations"][0].keys() >= FIELDS) == ("shop/1", True)
        cited = answer["explanations"][0]["citations"][0]
        review = ask(f"/v1/reviews/{cited['review_id']}")
        assert review.keys() >= {"review_id", "item", "rating", "text", "version"}
        assert review["text"][cited["start"] : cited["end"]] == cited["quote"]
        body = {"session": ["alder-tent"], "user": "u", "k": 2, "explain": True, "exclude": ["x"]}
        [found, _] = ask("/v1/recommend", body | {"deadline_ms": 0})["items"]
        assert found.keys() >= {"item", "title", "score", "explanation"}
        [item] = ask("/v1/items?q=alder+tent&limit=1")["items"]
        assert (item["item"], item["title"]) == ("alder-tent", "Alder tent")
        assert ask("/healthz")["stale"] is False
        meters = ("requests", "request_seconds", "waiting", "explanations", "missed_deadlines")
        assert all(f"prag_{name}" in ask("/metrics") for name in (*meters, "model"))
        assert "<html" in ask("/") and "<html" in ask("/docs")
        assert service.ask("/v1/items", Authorization="")[1]["error"]["status"] == 401
        late = service.ask("/v1/recommend", body, **{"X-Request-Timeout-Seconds": "0.0001"})
        assert (late[0], late[1]["error"]["status"]) == (408, 408)  # from Ray's proxy, in our shape
    assert service.process.returncode == 0
    serve.shutdown()  # or the cluster would keep that port


def test_the_import_paths_that_launch_files_name(do, monkeypatch):
    monkeypatch.setenv("PRAG_API_KEY", "secret")
    from ray.serve._private.api import call_user_app_builder_with_args_if_necessary as call
    from ray.serve._private.build_app import build_app

    arguments = {"model": "ws", "settings": {"serve.queue": 4}}
    built = build_app(call(import_module("prag_ray.serve.app").build, arguments), name="prag")
    assert {d.name for d in built.deployments} >= {"gateway", "recommender", "explainer"}
    assert import_module("prag_ray.serve.proxy").middleware()
    monkeypatch.setattr(sys, "argv", ["models", "default"])
    runpy.run_module("prag_ray.pipeline.models", run_name="__main__")


@pytest.mark.parametrize(
    "job", ["run", "embed", "train", "explain", "recommend", "evaluate", "update"]
)
def test_the_job_scripts(job, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [job, "--help"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(ROOT / f"jobs/{job}.py"))
    assert f"prag {job}" in capsys.readouterr().out
