"""The paper's preset with small models, on a production split."""

import csv
import json

import pyarrow.parquet as pq
import pytest

import prag_ray
from prag_ray.data.sample import sample_files

SETTINGS = {
    "data.split": "none",
    "encoder.model": "sentence-transformers/all-MiniLM-L6-v2",
    "encoder.cpu_precision": "int8",
    "compute.actors": 1,
    "evaluate.judged": 3,
    "retriever.tokens": 8,
    "retriever.width": 32,
    "retriever.epochs": 1,
    "keywords.model": "distilbert/distilgpt2",
    "keywords.epochs": 2,
    "keywords.batch_size": 16,
    "keywords.learning_rate": 1e-3,
    "reader.model": "google/flan-t5-small",
}


@pytest.fixture(scope="module")
def paper(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    (reviews := folder / "few.csv").write_bytes(sample_files(shoppers=40)["synthetic_reviews.csv"])
    prag_ray.run(folder, reviews=reviews, config="paper", settings=SETTINGS)
    return folder


def test_production_has_no_test_pairs_and_is_scored_on_validation(paper):
    assert len(pq.read_table(paper / "explanations")) == 0
    metrics = json.loads((paper / "metrics.json").read_text())
    assert (metrics["split"], metrics["explanations"]["coverage"]) == ("valid", 1)
    assert "valid reviews" in (paper / "report.html").read_text()
    assert not (paper / "stages/points").exists()


def test_the_pool_is_the_items_reviews_and_the_users_others(paper):
    reviews = {r["review_id"]: r for r in pq.read_table(paper / "reviews").to_pylist()}
    answer = prag_ray.load(paper).explain("alder-tent", user="shopper-001")
    cited = [reviews[citation["review_id"]] for citation in answer["citations"]]
    assert (answer["kind"], len(cited)) == ("generated", 10)
    assert answer["reviews"] == sum(review["item"] == "alder-tent" for review in reviews.values())
    assert all((r["item"] == "alder-tent") != (r["user"] == "shopper-001") for r in cited)
    assert all(review["rating"] > 3 for review in cited)
    assert all(word in " ".join(r["text"] for r in cited).lower() for word in answer["keywords"])


def test_drafts_hold_a_keyword_and_corrections_change_the_reader(paper, prag, tmp_path):
    file = tmp_path / "drafts.csv"
    assert prag("reader", "draft", paper, "--to", file, "--set", "tuning.drafts=2")[0] == 0
    with file.open(encoding="utf-8-sig", newline="") as text:
        drafts = list(csv.DictReader(text))
    assert len(drafts) == 2
    assert any(draft["keywords"] for draft in drafts)
    for draft in drafts:
        assert draft["evidence"].count(".") >= 10  # several reviews in one prompt
        assert any(word in draft["text"].lower() for word in draft["keywords"].split(", "))

    with file.open("w", newline="") as text:
        writer = csv.DictWriter(text, drafts[0], delimiter=";")
        writer.writeheader()
        writer.writerows(draft | {"text": "Shoppers call it a fine choice."} for draft in drafts)
    faster = ("--set", "tuning.learning_rate=0.005", "--set", "tuning.epochs=12")
    assert prag("reader", "tune", paper, "--examples", file, *faster)[0] == 0
    assert prag_ray.load(paper).explain("fjell-bag")["text"] == "Shoppers call it a fine choice."
    status, printed = prag("explain", paper, "--item", "fjell-bag", "--set", "reader.tuned=false")
    assert (status, "Shoppers call it" in printed) == (0, False)
