"""What a release has stored opens, whole, in this one."""

import json
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import prag_ray
from prag_ray.data.storage.location import Location
from prag_ray.explain.explanation import Request
from prag_ray.lists.choice import Choice
from prag_ray.moderation.record import PATIENCE
from prag_ray.runtime.own_store import bring_along
from prag_ray.serve.following import Origin
from prag_ray.workspace.explainer import load_explainer
from prag_ray.workspace.lister import StoredLister
from prag_ray.workspace.workspace import FORMAT, Workspace

FEW_BASKETS = ("--set", "baskets.slates=300", "--set", "baskets.trees=10")
TRAINED = ("embed", "retriever", "keywords", "marginal", "mirror", "gru4rec", "ranker", "refit")


@pytest.fixture(params=range(1, FORMAT + 1))
def example(request, unpack):
    return unpack(request.param)


def trained():
    return {name: Workspace("ws").stages[name] for name in TRAINED}


def assert_answers_as_stored(model):
    stored = json.loads(Path("answers.json").read_text())
    found = model.explain("alder-tent", user="shopper-001")
    stored["explain"]["rating"] = pytest.approx(stored["explain"]["rating"], abs=1e-3)
    assert {name: found[name] for name in stored["explain"]} == stored["explain"]
    assert "summarize" not in stored or model.summarize("alder-tent") == stored["summarize"]
    if "related" in stored:
        together = model.related("alder-tent", kind="together", k=3)
        assert [row["item"] for row in together] == [row["item"] for row in stored["related"]]
    listed = model.recommend(["alder-tent", "alder-bag"], k=3)
    assert [(row["item"], row["score"]) for row in listed] == [
        (row["item"], pytest.approx(row["score"], rel=1e-3)) for row in stored["recommend"]
    ]


def test_a_workspace_answers_and_a_run_retrains_nothing(example, prag):
    assert_answers_as_stored(model := prag_ray.load("ws"))
    if Workspace("ws").manifest["format"] == 1:
        with pytest.raises(prag_ray.UserError, match="`prag run DIR` adds them"):
            model.summarize("alder-tent")
        for asked in (["summarize"], ["related", "--item=alder-tent", "--kind=together"]):
            assert "`prag run DIR` adds them" in prag(asked[0], "ws", *asked[1:])[1]
    before, reviews = trained(), pq.read_table("ws/reviews")
    files = ("--reviews", "reviews.csv", "--items", "items.csv", "--events", "events.csv")
    for given in ((), files):
        status, printed = prag("run", "ws", *given, *FEW_BASKETS)
        assert (status, "warning" in printed) == (0, False)
        assert (trained(), pq.read_table("ws/reviews")) == (before, reviews)
    model = prag_ray.load("ws")
    assert model.summarize("alder-tent") and model.related("alder-tent", kind="together")


def test_a_registered_version_answers(example, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(example / "cache"))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///ws/mlflow.db")
    release = Origin.of("models:/shop@live", None, {}).latest()
    assert (release.version, sorted(release.models)) == ("shop/1", ["explainer", "recommender"])
    assert_answers_as_stored(prag_ray.load(release.models["explainer"].root.path))

    prag_ray.update("ws", items=pd.read_csv("items.csv").assign(price=7), force=True)
    lister = StoredLister.of(Origin.of("models:/shop@live", None, {}).latest().models).load()
    assert len(lister.recommend([], None, "next", Choice(3, ("price=7",)))) == 3


def test_a_workspace_takes_new_reviews_and_erases(example, prag, holding):
    [citation, *_] = json.loads(Path("answers.json").read_text())["explain"]["citations"]
    Path("erase.csv").write_text(f"review_id\n{citation['review_id']}\n")
    Path("add.csv").write_text(
        "user,item,rating,text\nnew,kettle,5,The handle stays cool on the stove.\n"
        "shopper-007,kettle,5,An erased user writes again.\n"
    )
    weights = Workspace("ws").folder("retriever") / "retriever.safetensors"
    before = weights.read_bytes()
    status, printed = prag("update", "ws", "--add", "add.csv", "--remove", "erase.csv")
    assert (status, "1 added, 1 erased" in printed) == (0, True)
    assert "still in the registered version shop/1" in printed
    assert [
        f for f in holding(example / "ws", citation["review_id"]) if "model" not in f.parts
    ] == []
    assert "handle stays cool" in prag_ray.load("ws").explain("kettle")["text"]
    assert (Workspace("ws").folder("retriever") / weights.name).read_bytes() == before
    assert all(
        Path("ws", name).exists() for name in ("explanations", "metrics.json", "report.html")
    )
    assert not Path("/former").exists()


def test_a_file_that_was_cut_short_is_made_again(example, prag):
    file = (Workspace("ws").folder("items") / "items/part-00000.parquet").path
    before = pq.read_table(file)
    os.truncate(file, 99)
    status, printed = prag("ingest", "ws")
    assert (status, f"{file} is damaged" in printed) == (0, True)
    assert pq.read_table(f"{Workspace('ws').folder('items')}/items") == before


def test_an_example_names_no_machines_folder(example):
    files = [file for file in example.rglob("*") if file.is_file()]
    assert len(files) > 100
    for folder in (b"/tmp/", b"/home/", b"/root/", b"/Users/"):
        assert [file for file in files if folder in file.read_bytes()] == []


def test_a_first_commit_that_is_killed_before_its_views_leaves_them_ours(
    example, prag, monkeypatch
):
    items = pd.read_csv("items.csv")
    items.assign(title=items.item.map({"alder-tent": "Renamed"})).to_csv("titles.csv", index=False)
    write = Location.write_json

    def killed(file, value):
        write(file, value)
        if file.name == "manifest.json":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Location, "write_json", killed)
        assert prag("ingest", "ws", "--items", "titles.csv")[0] != 0
    assert prag("ingest", "ws")[0] == 0
    assert pq.read_table("ws/items")["title"].drop_null().to_pylist() == ["Renamed"]


def test_files_that_a_moved_workspace_logged_at_its_old_place_are_still_found(example):
    old, run = example / "old", "0" * 32
    (old / "mlflow" / run).mkdir(parents=True)
    with closing(sqlite3.connect("ws/mlflow.db")) as store:
        script = "\n".join(store.iterdump()).replace("/former/ws", str(old))
    Path("ws/mlflow.db").unlink()
    with closing(sqlite3.connect("ws/mlflow.db")) as store:
        store.executescript(script)
        with store:
            stray = f"{old.as_uri()}/mlflow/{run}/artifacts"
            columns = "run_uuid, experiment_id, artifact_uri"
            store.execute(f"INSERT INTO runs ({columns}) VALUES (?, 1, ?)", (run, stray))
            store.execute("INSERT INTO tags VALUES ('workspace', ?, ?)", (f"{example}/ws", run))
        bring_along(example / "ws")
        places = {uri for (uri,) in store.execute("SELECT artifact_uri FROM runs")}
    assert {uri for uri in places if not uri.startswith((example / "ws").as_uri())} == {stray}


def test_decisions_on_format_1_hold_in_its_registered_version_a_fresh_export_and_an_erasure(
    unpack, prag, holding
):
    example = unpack(1)
    assert prag("moderate", "ws", "--to", "worded.csv", "--worded")[0] == 0
    assert set(pd.read_parquet("ws/explanations").text.dropna()) <= set(
        pd.read_csv("worded.csv").text
    )
    assert prag("moderate", "ws", "--to", "sheet.csv", "--item", "alder-tent")[0] == 0
    first = prag_ray.load("ws").explain("alder-tent", user="shopper-001")
    sheet = pd.read_csv("sheet.csv", dtype=str)
    sheet.loc[sheet.text == first["text"], "decision"] = "hide"
    other = sheet[sheet.decision.isna()].drop_duplicates("review_id").index[-1]
    sheet.loc[other, "new_text"] = written = "An editor has written this."
    sheet.to_csv("decided.csv", index=False)

    origin = Origin("models:/shop@live", f"sqlite:///{example}/ws/mlflow.db", None, {})
    registered = load_explainer(origin.latest().models["explainer"])
    asked = [Request("shopper-001", "alder-tent")]
    assert registered.explain(asked)[0].text == first["text"]
    assert prag("moderate", "ws", "--apply", "decided.csv")[0] == 0
    assert Workspace("ws").manifest["format"] == 1
    time.sleep(PATIENCE)
    assert registered.explain(asked)[0].text != first["text"]

    Path("erase.csv").write_text(f"review_id\n{sheet.review_id[other]}\n")
    reviews = pd.read_csv("reviews.csv", dtype=str)
    keep = reviews.text.map(lambda text: sheet.citation[other] not in text)
    kept = pd.read_parquet("ws/reviews").query("review_id == @sheet.review_id[@other]")
    pd.concat([reviews[keep], reviews[reviews.text.isin(kept.text)]])[::-1].to_csv(
        "fresh.csv", index=False
    )
    assert prag("run", "ws", "--reviews", "fresh.csv", *FEW_BASKETS)[0] == 0
    model = prag_ray.load("ws")
    rows = [model.explain("alder-tent", user=user) for user in reviews.user.unique()[:20]]
    rows += pd.read_parquet("ws/summaries").query("item == 'alder-tent'").to_dict("records")
    assert first["text"] not in {row["text"] for row in rows}

    assert holding(Path("ws/decisions"), written)
    assert prag("update", "ws", "--remove", "erase.csv")[0] == 0
    assert prag("moderate", "ws", "--apply", "decided.csv")[0] == 0
    assert (
        holding(Path("ws/decisions"), written)
        == holding(Path("ws/decisions"), sheet.citation[other])
        == []
    )
