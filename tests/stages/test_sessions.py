import csv
import json

import numpy as np
import pyarrow.parquet as pq
import pytest
import safetensors.numpy

import prag_ray
from prag_ray.data.read.source import Source
from prag_ray.learn.index import Index
from prag_ray.runtime.run import Run
from prag_ray.runtime.training import train_stages
from prag_ray.sessions.config import MODELS
from prag_ray.sessions.ranking import gains
from prag_ray.stages.affinity import train_affinity
from prag_ray.stages.gru4rec import gru_courses
from prag_ray.stages.ingest.stage import ingest
from prag_ray.stages.ranker import train_ranker
from prag_ray.workspace.inputs import Given
from prag_ray.workspace.recommender import StoredRecommender
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace


@pytest.fixture(scope="module")
def loaded(shop):
    return prag_ray.load(shop)


@pytest.fixture(params=MODELS)
def serving(request, loaded, monkeypatch):
    """The name of the model that `loaded` now serves."""
    recommender = loaded._lister().trained.sequences
    if request.param != recommender.model:
        monkeypatch.setattr(recommender, "model", request.param)
        monkeypatch.setattr(recommender, "welcomes", False)
    return request.param


def test_every_model_recovers_the_planted_order(shop):
    metrics = json.loads((shop / "metrics.json").read_text())
    figures = {model: found["mrr_at_20"] for model, found in metrics["sessions"].items()}
    assert figures.keys() == {*MODELS, "fixed_shuffled", "dynamic_shuffled", "own"}
    assert (
        min(mrr for model, mrr in figures.items() if model not in ("popular", "own"))
        > figures["popular"]
    )
    assert min(figures["gru4rec"], figures["ranker"]) > 0.6
    about = metrics["recommender"]
    assert about["model"] == max(about["ndcg_at_20"], key=about["ndcg_at_20"].get)
    assert "Sweep of weights" in (shop / "report.html").read_text()


def test_the_served_lists_are_the_scored_ones(shop, loaded, serving):
    events, ranks, repeats = (
        pq.read_table(shop / "events").to_pandas().query("split == 'test'"),
        [],
        [],
    )
    for _, rows in events.groupby("session", sort=False):
        session = rows[["item", "type"]].to_dict("records")
        for step, target in list(enumerate(rows["item"]))[1:]:
            listed = {row["item"]: row["score"] for row in loaded.recommend(session[:step], k=99)}
            ranks.append(sum(score >= listed[target] for score in listed.values()))
            repeats.append(target in list(rows["item"])[:step])
    figures = json.loads((shop / "metrics.json").read_text())["sessions"][serving]
    ranks = np.array(ranks)
    assert gains(ranks)["mrr"].mean() == pytest.approx(figures["mrr_at_20"])
    assert (ranks[~np.array(repeats)] <= 5).mean() == pytest.approx(figures["new_hr_at_5"])


def test_unknown_empty_and_excluded(shop, loaded, serving):
    def listed(*session, **choice):
        return [row["item"] for row in loaded.recommend(session, **choice)]

    popular = (
        pq.read_table(shop / "events").to_pandas().query("split != 'test'")["item"].value_counts()
    )
    assert [popular[item] for item in listed(k=5)] == list(popular[:5])
    assert listed("?") == listed()
    every = listed("alder-tent", k=10**30)
    assert set(every) == {*popular.index, "gale-tent"}
    assert listed("?", "alder-tent", "", k=3) == every[:3]
    assert listed("alder-tent", exclude=["?", *every[:25]]) == every[25:]
    assert listed("alder-tent", exclude_seen=True, k=99) == [i for i in every if i != "alder-tent"]


def test_the_reason_is_the_planted_one_and_a_new_product_borrows_a_session(loaded):
    [first] = loaded.recommend(["fjell-boots", "alder-tent"], k=1)
    assert (first["item"], first["because"]) == (
        "alder-backpack",
        {"source": "next", "item": "alder-tent"},
    )
    assert loaded.recommend(["gale-tent"], k=1)[0]["item"].endswith("backpack")
    assert all(row["item"].endswith("tent") for row in loaded.related("gale-tent", k=6))
    assert all(row["item"].endswith("tent") for row in loaded.related("alder-tent", k=3))


def test_a_file_of_sessions_gets_the_single_answers(copy, prag, tmp_path):
    rows = "b,fjell-tent,2,\n007,alder-bag,1,shopper-002\nb,alder-tent,1,\nnew,,,\n"
    (file := tmp_path / "sessions.csv").write_text(f"session,item,time,user\n{rows}")
    command = ("recommend", copy, "--events", file, "--k", 12, "--to")
    assert prag(*command, tmp_path / "out", "--explain")[0] == 0
    model = prag_ray.load(copy)
    asked = {
        "b": (["alder-tent", "fjell-tent"], None),
        "007": (["alder-bag"], "shopper-002"),
        "new": ([], None),
    }
    expected = [
        {"session": name, "rank": rank} | found
        for name, (session, user) in asked.items()
        for rank, found in enumerate(model.recommend(session, k=12, explain=True, user=user), 1)
    ]
    for row in expected:
        row["explanation"]["rating"] = pytest.approx(row["explanation"]["rating"], abs=1e-3)
    assert pq.read_table(tmp_path / "out").to_pylist() == expected
    assert expected[0]["item"] == "fjell-backpack"
    assert expected[0]["explanation"]["citations"]

    assert prag(*command, tmp_path / "out.csv", "--set", "sessions.model=sknn")[0] == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as text:
        header, *rows = csv.reader(text)
    assert (header, len(rows)) == (["session", "rank", "item", "score", "because"], 36)
    assert float(rows[0][3]) > 1  # a sum of cosines


def test_test_events_change_no_model_and_two_workers_learn_what_one_does(shop, small, tmp_path):
    """One run serves both claims, in a workspace without reviews."""
    events = pq.read_table(shop / "events").to_pandas()
    tests = events[events["split"] == "test"]
    events.drop(tests.index).to_csv(tmp_path / "train.csv")
    tests.assign(item=tests["item"].to_numpy()[::-1]).iloc[9:].to_csv(tmp_path / "test.csv")
    folder, files = (
        tmp_path / "ws",
        {"events": tmp_path / "train.csv", "test_events": tmp_path / "test.csv"},
    )
    model = prag_ray.run(folder, **files, settings=small)

    def read(workspace, stage, name):
        return (Workspace(workspace).folder(stage) / name).read_bytes()

    weights = "gru4rec.safetensors"
    for trained in (("gru4rec", weights), ("refit", weights), ("baskets", "links.safetensors")):
        assert read(folder, *trained) == read(shop, *trained)
    before = {name: read(folder, "ranker", name) for name in ("ranker.txt", "choices.json")}
    with Run.on(Workspace(tmp_path / "same"), None, small) as run:
        tests.to_csv(tmp_path / "same.csv")
        ingest(
            run,
            Given(events=Source(str(files["events"])), test_events=Source(f"{tmp_path}/same.csv")),
        )
        run.stage(
            "gru4rec", lambda _, out: Workspace(folder).folder("gru4rec").copy_to(out) or {}, str
        )
        train_affinity(run)
        train_ranker(run)
    assert {name: read(tmp_path / "same", "ranker", name) for name in before} == before
    ours, theirs = (json.loads((f / "metrics.json").read_text()) for f in (folder, shop))
    assert ours["sessions"]["ranker"]["mrr_at_20"] < theirs["sessions"]["ranker"]["mrr_at_20"]
    with pytest.raises(prag_ray.UserError, match="no trained explainer"):
        model.recommend(["alder-tent"], explain=True)

    with Run.on(Workspace(tmp_path / "two"), None, small | {"compute.train_workers": 2}) as run:
        ingest(run, Given(**{role: Source(str(file)) for role, file in files.items()}))
        train_stages(run, list(gru_courses(run).values()))
    one, two = (safetensors.numpy.load(read(f, "refit", weights)) for f in (shop, tmp_path / "two"))
    for name in one:
        np.testing.assert_allclose(one[name], two[name], atol=1e-3)


def test_a_large_catalogue_is_listed_as_a_small_one_and_from_a_mapped_index(copy, loaded):
    def lists(model):
        session, choice = ["fjell-boots", "alder-tent"], {"k": 5, "where": "in_stock=true"}
        found = [model.recommend(session, k=5), model.recommend([], k=5, user="shopper-002")]
        found += [model.recommend(session, kind=kind, **choice) for kind in ("next", "together")]
        found += [model.related("gale-tent", k=5), model.recommend(["gale-tent"], k=1)]
        return [[row["item"] for row in rows] for rows in found]

    expected, snapshot = lists(loaded), Snapshot.complete(Workspace(copy), model="recommender")
    assert not loaded._lister().trained.sequences.slates.graph.near.data.flags.owndata
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("prag_ray.learn.scores.LARGE", 5)
        patch.setattr("prag_ray.learn.scores.FEW", 2)
        (index := Index(snapshot.folder("index"), writing=True)).clear()
        StoredRecommender.of(snapshot).indexed(index).load()
        assert index._replace(writing=False).keeps("gru4rec-nearest")
        assert lists(prag_ray.load(copy)) == expected
