import csv
import json
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from mlflow import MlflowClient

import prag_ray
from prag_ray.pipeline.parts import Parts
from prag_ray.pipeline.workspace import Workspace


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
    assert metrics["explanations"]["coverage"] == np.mean([row["kind"] != "none" for row in rows])
    assert metrics["rating"]["rmse"] < 0.8 * metrics["rating"]["rmse_biases"]
    assert metrics["query"]["distance"] < metrics["query"]["distance_item_mean"]


def test_mlflow_has_settings_curves_metrics_and_artifacts(shop):
    client = MlflowClient(f"sqlite:///{shop}/mlflow.db")
    [run] = client.search_runs([client.get_experiment_by_name("prag-ray").experiment_id])
    assert run.info.status == "FINISHED"
    assert run.data.params["reader.model"] == "google/flan-t5-small"
    assert (
        run.data.metrics["rating.rmse"]
        == json.loads((shop / "metrics.json").read_text())["rating"]["rmse"]
    )
    curve = client.get_metric_history(run.info.run_id, "retriever.valid_loss")
    assert len(curve) == Workspace(shop).stages["retriever"]["counts"]["epochs"] + 1
    assert {"manifest.json", "metrics.json"} <= {
        a.path for a in client.list_artifacts(run.info.run_id)
    }


def test_a_workspace_holds_no_pickle(shop):
    kinds = {file.suffix for file in (shop / "stages").rglob("*") if file.is_file()}
    assert kinds == {"", ".json", ".npy", ".parquet", ".safetensors"}  # "" marks a finished shard


def test_changing_test_texts_changes_no_explanation(shop, small, tmp_path):
    with (tmp_path / "changed.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["user", "item", "rating", "text"])
        for r in table(shop / "reviews"):
            text = f"Zebras hate it. {r['text'][::-1]}" if r["split"] == "test" else r["text"]
            writer.writerow([r["user"], r["item"], r["rating"], text])
    prag_ray.run(tmp_path / "ws", reviews=tmp_path / "changed.csv", settings=small)
    assert table(tmp_path / "ws/explanations") == table(shop / "explanations")
    assert (tmp_path / "ws/metrics.json").read_text() != (shop / "metrics.json").read_text()


def test_two_workers_learn_what_one_does(copy, tmp_path):
    from prag_ray.pipeline import train
    from prag_ray.pipeline.run import Run

    learned = []
    for workers in (1, 2):
        folder = shutil.copytree(copy, tmp_path / str(workers))
        changes = {
            "retriever.epochs": 3,
            "retriever.batch_size": 41,
            "compute.train_workers": workers,
        }
        with Run.on(Workspace(folder), None, changes) as run:
            assert (
                run.workspace.stages["ingest"]["counts"]["train"] % 41 == 1
            )  # one worker gets none
            train._fit(run, "retriever", train._retriever_lesson, run.settings.retriever)
        learned.append(run.parts.retriever("train").predict(np.arange(30), np.arange(30)))
        # While the new model is incomplete, readers keep the old one.
        assert Parts.complete(Workspace(folder)).stages == Parts.complete(Workspace(copy)).stages
        assert prag_ray.load(folder).explain("alder-tent")["text"]
    assert np.abs(learned[0].adjustments).max() > 0.05
    for one, two in zip(*learned, strict=True):
        np.testing.assert_allclose(one, two, atol=5e-3)


def test_the_paper_preset_in_production(sample, cluster, small, tmp_path):
    settings = small | {
        "data.split": "none",
        "encoder.model": "sentence-transformers/all-MiniLM-L6-v2",
        "retriever.width": 32,
        "retriever.epochs": 1,
        "keywords.model": "distilbert/distilgpt2",
        "keywords.epochs": 1,
    }
    model = prag_ray.run(tmp_path, reviews=sample[0], config="paper", settings=settings)
    assert table(tmp_path / "explanations") == []
    assert json.loads((tmp_path / "metrics.json").read_text())["split"] == "valid"

    reviews = {review["review_id"]: review for review in table(tmp_path / "reviews")}
    answer = model.explain("alder-tent", user="shopper-001")
    cited = [reviews[citation["review_id"]] for citation in answer["citations"]]
    assert (answer["kind"], len(cited)) == ("generated", 10)
    assert answer["reviews"] == sum(review["item"] == "alder-tent" for review in reviews.values())
    assert all((r["item"] == "alder-tent") != (r["user"] == "shopper-001") for r in cited)
    assert all(review["rating"] > 3 for review in cited)
    assert all(word in " ".join(r["text"] for r in cited).lower() for word in answer["keywords"])
