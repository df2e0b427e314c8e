import csv
import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from prag_ray.workspace.plan import STAGES
from prag_ray.workspace.workspace import Workspace


def snapshot(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


OPTIONAL = {"reader", "erased", "compare"}


def test_a_second_run_skips_every_stage_and_mends_the_views(copy, shop, prag):
    shutil.rmtree(copy / "explanations")
    status, printed = prag("run", copy, "--set", "compute.actors=2")
    assert (status, printed.count("up to date")) == (0, len(STAGES.keys() - OPTIONAL))
    assert "Try: prag explain" in printed
    assert pq.read_table(copy / "explanations") == pq.read_table(shop / "explanations")
    assert Workspace(copy).settings().compute.actors == 2


def test_the_demo_says_that_it_is_synthetic_and_spares_other_workspaces(
    copy, prag, sample, tmp_path
):
    own = shutil.copy(sample[0], tmp_path / "own.csv")
    assert prag("ingest", tmp_path / "other", "--reviews", own)[0] == 0
    assert "holds other data" in prag("demo", tmp_path / "other")[1]
    status, printed = prag("demo", copy)
    assert (status, printed.count("predicted rating")) == (0, 5)
    assert "synthetic" in printed
    listed = printed[printed.index("\nAfter ") :]
    new = listed.count(". Gale tent")  # which has no review
    assert listed.count(" reviews\n") == 6 - new >= 4  # two sessions, each with three items
    assert listed.count("No reviews yet.") == new


def test_one_answer_is_printed_as_plain_text(shop, prag):
    status, printed = prag("explain", shop, "--item", "alder-tent", "--user", "[bold]x\x1b")
    assert status == 0
    assert printed.startswith("Alder tent (alder-tent) for [bold]x : predicted rating")


def test_a_file_of_pairs_keeps_its_order_and_columns(copy, prag, tmp_path):
    asked = {
        "Item": ["fjell-tent", "007", "alder-bag", "fjell-tent"],
        "user": ["shopper-001", "-x_1", None, "shopper-001"],
        "rating": [0.5, 1.5, -2.5, None],
        "note": ["=1+1", "-3", "é", "@x"],
    }
    pq.write_table(pa.table(asked), pairs := tmp_path / "pairs.parquet")
    assert (
        prag("explain", copy, "--pairs", pairs, "--to", tmp_path / "out", "--set=compute.actors=2")[
            0
        ]
        == 0
    )
    out = pq.read_table(tmp_path / "out").to_pydict()
    assert [out[name] for name in ("item", "user", "input_rating", "note")] == list(asked.values())
    assert out["reason"] == [None, "unknown item", None, None]
    assert set(out["polarity"]) == {"positive"}

    status, printed = prag(
        "explain", copy, "--pairs", pairs, "--to", tmp_path / "out.csv", "--set=compute.actors=1"
    )
    assert (status, "; 0 points newly worded" in printed) == (0, True)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["note"] for row in rows] == ["'=1+1", "-3", "é", "'@x"]
    assert rows[1]["user"] == "-x_1"
    assert [json.loads(row["citations"]) for row in rows] == out["citations"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run {ws} --reviews {tmp}/missing.csv", "missing.csv: no such file"),
        ("run {ws} --reviews {tmp}/pairs.csv", "--column text=NAME"),
        ("run {ws} --set retriever.layers=many", "retriever.layers=many"),
        ("run {ws} --config fast", "default, gpu, paper"),
        ("run {tmp}/new", "--reviews"),
        ("run {tmp}/pairs.csv", "not a workspace"),
        ("run {tmp}/mine --reviews {tmp}/pairs.csv", "would replace its 'reviews'"),
        ("embed {tmp}/new", "`prag ingest` first"),
        ("evaluate {ws} --set retriever.layers=1", "`prag train` first"),
        ("explain {tmp}/new --item a", "no trained explainer"),
        ("explain {ws} --item a --set retriever.layers=1", "trained with another value"),
        ("reader draft {ws} --to {tmp}/pairs.csv", "no work is lost"),
        ("reader tune {ws} --examples {tmp}/pairs.csv", "no column 'polarity'"),
        ("evaluate {ws} --set evaluate.judge_model=cross-encoder/nli-deberta-v3-xsmall", "gates"),
        ("explain {ws} --item a --set topics.most=3", "trained with another value"),
        ("summarize {tmp}/new", "no trained explainer"),
        ("summarize {ws} --item a", "no review is of this item"),
        ("summarize {ws} --to {tmp}/pairs.csv", "holds other data"),
        ("summarize {ws} --to {ws}/summaries", "its own files"),
        ("explain {ws} --user a", "--user needs --item"),
        ("explain {ws} --pairs {tmp}/pairs.csv", "--to"),
        ("explain {ws} --pairs {tmp}/pairs.csv --to {tmp}/pairs.csv", "that is the input"),
        ("explain {ws} --pairs {tmp}/pairs.csv --to {tmp}/mine", "holds other data"),
        ("explain {ws} --pairs {tmp}/pairs.csv --to {ws}/reviews", "its own files"),
    ],
)
def test_a_mistake_gives_one_message_and_changes_nothing(copy, prag, tmp_path, arguments, message):
    (tmp_path / "pairs.csv").write_text("item\nalder-tent\n")
    (tmp_path / "mine/reviews").mkdir(parents=True)
    before = snapshot(tmp_path)
    status, printed = prag(*arguments.format(ws=copy, tmp=tmp_path).split())
    assert (status, printed.count("\n")) == (2, 1)
    assert message in printed
    assert snapshot(tmp_path) == before


def test_a_model_that_cannot_load_gives_a_message_from_the_actors(copy, prag, tmp_path):
    (tmp_path / "empty").mkdir()
    status, printed = prag("embed", copy, "--set", f"encoder.model={tmp_path}/empty")
    assert (status, "encoder.model: cannot load" in printed) == (2, True)
    assert Workspace(copy).is_current("evaluate", Workspace(copy).settings())


def test_new_reviews_clear_what_was_built_on_the_old(copy, prag, sample):
    assert prag("ingest", copy, "--reviews", sample[0], "--set", "seed=1")[0] == 0
    assert prag("ingest", copy, "--set", "seed=2")[0] == 0
    assert set(Workspace(copy).stages) == {"ingest", "events", "titles", "items"}
    assert not (copy / "explanations").exists()
    assert len(list((copy / "stages/ingest").iterdir())) == 2  # the new one, and the last model's


def test_a_second_writer_is_turned_away(copy, prag):
    with Workspace(copy).writing():
        status, printed = prag("run", copy)
    assert (status, "another run" in printed) == (2, True)
