import html
import json
import re

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
from mlflow import MlflowClient

import prag_ray
from prag_ray.data.storage.location import Location
from prag_ray.learn.loop import Loop
from prag_ray.retrieve.retriever import Retriever, RetrieverLesson
from prag_ray.runtime.run import Run
from prag_ray.runtime.training import train_stages
from prag_ray.stages.retriever import RETRIEVER
from prag_ray.workspace.explainer import StoredRetriever
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace


def table(folder):
    return pq.read_table(folder).to_pylist()


def test_each_test_pair_has_one_row_citing_others_training_reviews(shop):
    reviews = {review["review_id"]: review for review in table(shop / "reviews")}
    rows = table(shop / "explanations")
    tests = [(r["user"], r["item"]) for r in reviews.values() if r["split"] == "test"]
    assert sorted((row["user"], row["item"]) for row in rows) == sorted(tests)
    assert {"generated", "quoted"} <= {row["kind"] for row in rows}
    for row in rows:
        assert (row["kind"] == "none") == (not row["citations"]) == (row["text"] is None)
        assert row["reviews"] == sum(
            (r["item"], r["split"]) == (row["item"], "train") for r in reviews.values()
        )
        for citation in row["citations"]:
            review = reviews[citation["review_id"]]
            assert review["text"][citation["start"] : citation["end"]] == citation["quote"]
            assert (review["item"], review["split"]) == (row["item"], "train")
            assert review["user"] != row["user"]


def test_metrics_agree_with_the_tables_and_beat_their_baselines(shop):
    metrics = json.loads((shop / "metrics.json").read_text())
    truth = {(r["user"], r["item"]): r["rating"] for r in table(shop / "reviews")}
    rows = table(shop / "explanations")
    errors = [row["rating"] - truth[row["user"], row["item"]] for row in rows]
    assert metrics["rating"]["rmse"] == pytest.approx(np.sqrt(np.mean(np.square(errors))), abs=1e-3)
    assert metrics["explanations"]["coverage"] == pytest.approx(
        np.mean([row["kind"] != "none" for row in rows])
    )
    assert metrics["rating"]["rmse"] < 0.8 * metrics["rating"]["rmse_biases"]
    assert metrics["query"]["distance"] < metrics["query"]["distance_item_mean"]


def test_explanations_beat_the_controls_and_are_personal(shop):
    metrics = json.loads((shop / "metrics.json").read_text())
    ours, controls = metrics["explanations"], metrics["controls"]
    assert set(controls) == {"constant", "random", "central"}
    assert all(ours["relevance"] > control["relevance"] for control in controls.values())
    assert 0 < ours["personal_lift_low"] < ours["personal_lift"] < ours["personal_lift_high"]
    assert 0 < ours["topic_lift_low"] < ours["topic_lift"] < ours["topic_lift_high"]
    assert ours["entail"] > 0.9
    assert ours["entail_n"] == ours["entail_generated_n"] + ours["entail_quoted_n"]
    assert ours["agreement_at_5"] > ours["agreement_at_5_random"]
    assert controls["constant"]["usr"] == 1 / ours["n"]
    assert controls["constant"]["fmr"] < ours["fmr"]


def test_the_report_marks_citations_and_loads_nothing(shop):
    page = (shop / "report.html").read_text()
    quotes = {c["quote"] for row in table(shop / "explanations") for c in row["citations"]}
    marked = [html.unescape(quote) for quote in re.findall("<mark>(.*?)</mark>", page)]
    assert len(marked) >= 24
    assert all(text in page for text in ("Topic lift", "no verdict", " fault it"))
    assert set(marked) <= quotes
    assert set(re.findall(r'(?:src|href)="(\w+)', page)) == {"data"}


def test_mlflow_has_settings_curves_metrics_and_artifacts(shop):
    client = MlflowClient(f"sqlite:///{shop}/mlflow.db")
    [run] = client.search_runs([client.get_experiment_by_name("prag-ray").experiment_id])
    assert run.info.status == "FINISHED"
    assert run.data.params["keywords.epochs"] == "3"
    assert (
        run.data.metrics["rating.rmse"]
        == json.loads((shop / "metrics.json").read_text())["rating"]["rmse"]
    )
    curve = client.get_metric_history(run.info.run_id, "retriever.valid_loss")
    assert len(curve) == Workspace(shop).stages["retriever"]["counts"]["epochs"] + 1
    assert {"manifest.json", "metrics.json", "report.html"} <= {
        a.path for a in client.list_artifacts(run.info.run_id)
    }


def test_a_workspace_holds_no_pickle(shop):
    kinds = {file.suffix for file in (shop / "stages").rglob("*") if file.is_file()}
    markers = ""  # of finished shards
    assert kinds == {markers, ".html", ".json", ".npy", ".parquet", ".safetensors", ".txt"}


def test_two_workers_learn_what_a_plain_loop_does(shop, copy, tmp_path):
    changes = {"retriever.epochs": 3, "retriever.batch_size": 41, "compute.train_workers": 2}
    with Run.on(Workspace(copy), None, changes) as run:
        assert run.workspace.stages["ingest"]["counts"]["train"] % 41 == 1  # one worker gets none
        train_stages(run, [RETRIEVER])
    # While the new model is incomplete, readers keep the old one.
    assert Snapshot.complete(Workspace(copy)).stages == Snapshot.complete(Workspace(shop)).stages
    assert prag_ray.load(copy).explain("alder-tent")["text"]

    snapshot, config, out = run.snapshot, run.settings.retriever, Location.of(tmp_path / "plain")
    torch.manual_seed(run.settings.seed)
    loop = Loop(
        RetrieverLesson(snapshot.corpus, snapshot.embeddings, config), config, run.settings.seed
    )
    list(loop.epochs())
    loop.finish(out)
    shared = StoredRetriever.of(snapshot).load("train")
    plain = Retriever(out, shared.histories, config)
    learned = [retriever.predict(np.arange(30), np.arange(30)) for retriever in (plain, shared)]
    assert np.abs(learned[0].adjustments).max() > 0.05
    for one, two in zip(*learned, strict=True):
        np.testing.assert_allclose(one, two, atol=5e-3)
