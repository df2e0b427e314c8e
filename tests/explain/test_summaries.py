"""The demo's summaries, and every count recounted from `mentions/`."""

import csv
import json

import pandas as pd
import pyarrow.parquet as pq
import pytest

import prag_ray
from prag_ray.data.read.source import Source
from prag_ray.data.sample import phrases
from prag_ray.explain.explanation import Request
from prag_ray.runtime.run import Run
from prag_ray.stages.embed import embed
from prag_ray.stages.ingest.stage import ingest
from prag_ray.stages.train import EVIDENCE
from prag_ray.workspace.explainer import load_explainer
from prag_ray.workspace.inputs import Given
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace

OTHER = {"positive": "negative", "negative": "positive"}
COMPLAINTS = {
    sentence
    for kind in phrases()["kinds"].values()
    for _, complaints in kind.values()
    for sentence in complaints
}


@pytest.fixture(scope="module")
def mentions(shop):
    reviews = (
        pd.read_parquet(shop / "reviews").drop(columns="item").rename(columns={"text": "whole"})
    )
    return pd.read_parquet(shop / "mentions").merge(reviews)


def is_complaint(citation):
    return any(citation["quote"] in sentence for sentence in COMPLAINTS)


def test_mentions_reproduce_every_count(shop, mentions):
    assert set(mentions.split) == {"train"}
    sides = mentions.groupby(["item", "topic", "polarity"]).user.agg(set).to_dict()
    points = mentions.groupby("point").user.agg(set).to_dict()
    summaries, answers = (
        pq.read_table(shop / n).to_pylist() for n in ("summaries", "explanations")
    )
    for row in summaries + [answer for answer in answers if answer["topic"]]:
        key, asker = (row["item"], row["topic"]), {row.get("user")}
        assert row["reviewers"] == len(sides[*key, row["polarity"]] - asker)
        assert row["opposed"] == len(sides.get((*key, OTHER[row["polarity"]]), set()) - asker)
        if row["text"]:
            assert row["support"] == len(
                points["{review_id}:{start}".format_map(row["citations"][0])]
            )

    raised = mentions.query("topic != 'overall'").groupby(["item", "topic"]).user.nunique()
    assert {(r["item"], r["topic"], r["polarity"]) for r in summaries} == {
        key for key in sides if raised.get(key[:2], 0) >= 2
    }


def test_every_product_has_its_planted_complaint(shop, snapshot):
    model, items = prag_ray.load(shop), snapshot.corpus.most_reviewed(99)
    answers = load_explainer(snapshot).explain([Request(None, item, "negative") for item in items])
    assert len(answers) == 30
    for answer in answers:
        assert answer.text and is_complaint(vars(answer.citations[0])), answer.item
        cons = [row for row in model.summarize(answer.item) if row["polarity"] == "negative"]
        assert [row["rank"] for row in cons] == list(range(1, len(cons) + 1))
        assert any(row["text"] and is_complaint(row["citations"][0]) for row in cons), answer.item
    assert model.summarize("no such item") == []


def test_a_sentence_that_stands_in_several_reviews_has_them_all_as_support(shop, mentions):
    evidence = mentions.drop_duplicates("review_id").groupby("item")
    for row in pq.read_table(shop / "summaries").to_pylist():
        for citation in row["citations"][:1]:
            texts = set(evidence.get_group(row["item"]).whole)
            assert row["support"] >= sum(citation["quote"] in text for text in texts)


def test_no_sentence_appears_twice_in_a_list(shop):
    model = prag_ray.load(shop)
    listed = model.recommend(["alder-tent"], k=30, explain=True)
    texts = [found["explanation"]["text"] for found in listed]
    alone = [model.explain(found["item"])["text"] for found in listed]
    assert len(set(alone)) < len(set(texts) - {None}) == len(texts) - texts.count(None) > 25


def test_the_command_prints_and_writes_the_stored_rows_beside_a_writer(copy, prag, tmp_path):
    rows = prag_ray.load(copy).summarize(" alder-tent ")
    with Workspace(copy).writing():
        status, printed = prag("summarize", copy, "--item", "alder-tent")
        for to in ("all", "all", "all.csv", "all.csv"):  # an earlier result is replaced
            assert prag("summarize", copy, "--to", tmp_path / to)[0] == 0
        assert prag("summarize", copy, "--item", "alder-tent", "--to", tmp_path / "one")[0] == 0
    assert (status, "Pros" in printed, "Cons" in printed) == (0, True, True)
    assert f"{rows[0]['topic'].capitalize()}: {rows[0]['reviewers']} praise it" in printed
    assert pq.read_table(tmp_path / "one").to_pylist() == rows
    stored = pq.read_table(copy / "summaries").to_pylist()
    assert pq.read_table(tmp_path / "all").to_pylist() == stored
    with (tmp_path / "all.csv").open(encoding="utf-8-sig", newline="") as file:
        cited = [json.loads(row["citations"]) for row in csv.DictReader(file)]
    assert cited == [row["citations"] for row in stored]

    assert prag("summarize", copy, "--set", "summaries.min_reviewers=6")[0] == 0
    fewer = prag_ray.load(copy).summarize("alder-tent")
    assert 0 < len(fewer) < len(rows)
    assert all(row["reviewers"] + row["opposed"] >= 6 for row in fewer)


def test_a_model_keeps_its_summaries_until_a_run_has_the_next(copy, shop):
    before = Snapshot.complete(Workspace(shop)).stages
    with Run.on(Workspace(copy), None, {"check.threshold": 0.6}):
        pass
    assert Snapshot.complete(Workspace(copy)).stages == before

    with Run.on(Workspace(copy), None, {"points.per_item": 1}) as run:
        run.workspace.awaited = {"summaries"}
        EVIDENCE["points"](run)
        assert Snapshot.complete(Workspace(copy)).stages == before
        run.workspace.awaited = set()
    with pytest.raises(prag_ray.UserError, match="`prag summarize DIR` adds them"):
        prag_ray.load(copy).summarize("alder-tent")


def test_a_file_that_mixes_two_scales_gets_a_warning_and_its_true_neutral(
    cluster, sample, tmp_path, capsys
):
    reviews = pd.read_csv(sample[0])[:400]
    reviews.loc[reviews.query("rating == 5").index[:16], "rating"] = 10
    reviews.to_csv(file := tmp_path / "mixed.csv", index=False)
    with Run.on(Workspace(tmp_path / "ws"), None, {"compute.actors": 1}) as run:
        ingest(run, Given(Source(str(file))))
        for step in (embed, EVIDENCE["clauses"], EVIDENCE["topics"]):
            step(run)
    assert 2 < run.workspace.stages["topics"]["counts"]["neutral"] < 4
    assert "ratings run from 1 to 10, but the texts turn" in capsys.readouterr().err
