import csv
import re
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from mlflow import MlflowClient

import prag_ray
from prag_ray.explain.explanation import Request
from prag_ray.runtime.run import Run
from prag_ray.runtime.tracking import Tracker
from prag_ray.stages.evaluate import scoring
from prag_ray.workspace.carrying import start_of
from prag_ray.workspace.explainer import load_explainer
from prag_ray.workspace.snapshot import LEARNED, Snapshot
from prag_ray.workspace.workspace import Workspace

SECRET = "The quokka poles never bend in a storm."
ADDED = [
    ("aaa-new", "alder-tent", 5, SECRET),
    ("aaa-new", "fjell-tent", 5, SECRET),
    ("shopper-002", "aaa-new-item", 5, "The zip is smooth and never snags."),
    ("shopper-003", "alder-bag", "-", "Not rated."),
]


def write(file, *rows):
    with file.open("w", newline="") as text:
        csv.writer(text).writerows(rows)
    return file


def worded(snapshot):
    """A point is known by its review as well, since several items may have the same sentence."""
    return {
        (row["review_id"], row["key"])
        for file in snapshot.wordings.local().glob("*/*/*")
        for row in pq.read_table(file).to_pylist()
    }


def test_reviews_are_added_and_erased_without_retraining(
    shop, snapshot, sample, prag, holding, tmp_path
):
    """Each step builds on the one before."""
    folder = shutil.copytree(shop, tmp_path / "ws", ignore=shutil.ignore_patterns("mlflow*"))
    assert prag("run", folder, "--register", "before")[0] == 0
    workspace = Workspace(folder)  # spares each update the slow scoring
    workspace.forget("score")
    workspace.remember(workspace.settings())

    file = write(tmp_path / "add.csv", ("user", "item", "rating", "text"), *ADDED)
    status, printed = prag("update", folder, "--add", file)
    assert (status, "; 3 reviews encoded" in printed, "1 set aside" in printed) == (0, True, True)
    after, after_update = Snapshot.complete(Workspace(folder)), Workspace(folder).stages
    new = len(worded(after) - worded(snapshot))
    assert worded(after) >= worded(snapshot)
    assert sum(map(int, re.findall(r"(\d+) points newly worded", printed))) <= new < 10
    assert "already" in prag("update", folder, "--add", file)[1]
    with Run.on(Workspace(folder), None, {}) as run:
        assert "mirror" not in scoring(run, retrain=False)
        assert run.snapshot.stages["mirror"] == after_update["mirror"]["fingerprint"]

    # Every code has moved by one, and an untouched item still answers as it did.
    asked = [Request("shopper-050", "cirrus-bag"), Request(None, "cirrus-bag")]
    (blanks, points), (old_blanks, old_points) = (
        load_explainer(p).candidates(asked) for p in (after, snapshot)
    )
    assert [set(found) for found in points] == [set(found) for found in old_points]
    assert [b.rating for b in blanks] == pytest.approx([b.rating for b in old_blanks], abs=0.02)
    corpus, ours = after.corpus, after.corpus.added
    np.testing.assert_array_equal(after.embeddings.reviews[~ours], snapshot.embeddings.reviews)
    np.testing.assert_array_equal(
        corpus.id_hashes[corpus.newest][~ours[corpus.newest]],
        snapshot.corpus.id_hashes[snapshot.corpus.newest],
    )
    model = prag_ray.load(folder)
    assert "zip" in model.explain("aaa-new-item")["text"]
    assert model.summarize("cirrus-bag") == prag_ray.load(shop).summarize("cirrus-bag")
    assert len(pq.read_table(folder / "mentions")) == len(pq.read_table(shop / "mentions")) + 3

    reviews = pq.read_table(folder / "reviews").to_pylist()
    secret = next(review for review in reviews if review["text"] == SECRET)
    authors = {review["review_id"]: review["user"] for review in reviews}
    answers = pq.read_table(folder / "explanations").to_pylist()
    cited = (authors[a["citations"][0]["review_id"]] for a in answers if a["text"])
    author = next(user for user in cited if user not in {row[0] for row in ADDED})
    theirs = {review["review_id"] for review in reviews if review["user"] == author}
    rows = [("review_id", "user"), (secret["review_id"], "aaa-new"), ("", author), ("", "nobody")]
    status, printed = prag("update", folder, "--remove", write(tmp_path / "erase.csv", *rows))
    assert (status, f"{len(theirs) + 2} erased" in printed) == (0, True)
    assert ("1 of those" in printed, "registered version before/1" in printed) == (True, True)
    for text in ("quokka", *theirs):
        assert [file for file in holding(folder, text) if "model" not in file.parts] == []
    for answer in pq.read_table(folder / "explanations").to_pylist():
        texts = {review["review_id"]: review["text"] for review in reviews}
        assert all(
            texts[c["review_id"]][c["start"] : c["end"]] == c["quote"] for c in answer["citations"]
        )

    with Run.on(Workspace(folder), None, {}) as run:  # their influence must end
        assert [start_of(run.snapshot, stage).folder for stage in LEARNED] == [None] * 4

    assert "2 left out" in prag("update", folder, "--add", file)[1]
    assert "ingest     up to date" in prag("ingest", folder, "--reviews", sample[0])[1]
    assert prag("ingest", folder, "--reviews", sample[0], "--set", "data.split=none")[0] == 0
    left = pq.read_table(folder / "reviews").to_pylist()
    assert len(left) == len(reviews) - len(theirs) - 2
    assert ADDED[2][3] in {review["text"] for review in left}


@pytest.mark.parametrize(
    ("flag", "content", "message"),
    [
        ("--remove", "name\nx\n", "no column 'review_id' or 'user'"),
        ("--remove", "user\n", "no rows"),
        ("--remove", "user\n" + "".join(f"shopper-{n:03d}\n" for n in range(200)), "no training"),
        ("--add", "user,item,rating,text\nu,i,50,Good.\n", "data.scale"),
    ],
    ids=["column", "empty", "everyone", "scale"],
)
def test_a_mistake_changes_nothing(copy, prag, tmp_path, flag, content, message):
    (tmp_path / "file.csv").write_text(content)
    before = Workspace(copy).manifest
    status, printed = prag("update", copy, flag, tmp_path / "file.csv")
    assert (status, message in printed, Workspace(copy).manifest) == (2, True, before)


def test_an_erasure_that_is_killed_after_its_commit_is_finished_in_a_moved_workspace(
    shop, prag, holding, tmp_path, monkeypatch
):
    """`shop` stands for the old place, whose files must be left alone."""
    folder = shutil.copytree(shop, tmp_path / "moved")
    review = re.search(r"<code>(\w{16})</code>", (shop / "report.html").read_text())[1]
    command = ("update", folder, "--remove", write(tmp_path / "e.csv", ["review_id"], [review]))
    theirs = holding(shop, review)

    def killed(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Workspace, "sweep", killed)
        assert prag(*command)[0] != 0
    assert not (folder / "metrics.json").exists()
    assert any("mlflow" in file.parts for file in holding(folder, review))

    status, printed = prag(*command)
    assert (status, "warning" in printed) == (0, False)
    assert all((folder / name).exists() for name in ("explanations", "metrics.json", "report.html"))
    assert (holding(folder, review), holding(shop, review)) == ([], theirs)
    assert not Workspace(folder).manifest["due"]


@pytest.mark.parametrize("remembered", [True, False])
def test_a_tracking_server_forgets_the_reports_of_a_moved_workspace(
    prag, sample, tmp_path, monkeypatch, remembered
):
    """A workspace of the first release does not remember where it has stood."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/server.db")
    for name in ("old", "twin"):
        assert prag("ingest", name, "--reviews", sample[0])[0] == 0
    client = MlflowClient()
    runs = client.search_runs([client.get_experiment_by_name("prag-ray").experiment_id])
    for run in runs:
        client.log_text(run.info.run_id, SECRET, "report.html")
    workspace = Workspace((tmp_path / "old").rename("new"))
    if remembered:
        workspace.stages["ingest"]["inputs"]["reviews"] = "another export"
    else:
        del workspace.manifest["homes"]
    warnings = []
    Tracker(workspace, workspace.settings(), warnings.append).delete_reports()
    assert [len(client.list_artifacts(run.info.run_id)) for run in runs] == [2, 2 - remembered]
    named = [name for name in ("twin", "old") for text in warnings if f"/{name} in" in text]
    assert named == ([] if remembered else ["twin", "old"])


def test_reports_from_before_a_server_was_named_are_deleted(shop, tmp_path, monkeypatch):
    workspace = Workspace(folder := shutil.copytree(shop, tmp_path / "ws"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/server.db")
    [report] = folder.glob("mlflow/*/artifacts/report.html")
    Tracker(workspace, workspace.settings(), print).delete_reports()
    assert (report.exists(), report.with_name("metrics.json").exists()) == (False, True)
