import shutil

import pandas as pd
import pytest

import prag_ray
from prag_ray.workspace.workspace import Workspace


@pytest.fixture
def ws(orders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("prag_ray.model.PATIENCE", 0)
    return shutil.copytree(orders, tmp_path / "ws", ignore=shutil.ignore_patterns("mlflow*"))


def test_lists_in_bulk_are_the_single_ones(prag, ws, model):
    flags = "--k", 3, "--where", "in_stock=true", "--field", "price"
    asked = {"k": 3, "where": "in_stock=true", "fields": ["price"]}
    assert prag("related", ws, "--to", "out.csv", *flags)[0] == 0
    related = pd.read_csv("out.csv")
    assert (list(related)[:5], len(related)) == (["item", "rank", "related", "score", "price"], 900)
    assert list(related.query("item == 'red-mug'").related) == [
        row["item"] for row in model.related("red-mug", **asked)
    ]

    assert prag("recommend", ws, "--users", "all", "--to", "out", "--exclude-seen", *flags)[0] == 0
    lists = pd.read_parquet("out")
    assert (list(lists)[:4], lists.user.nunique()) == (["user", "rank", "item", "score"], 60)
    own = lists.query("user == 'c7'").drop(columns=["user", "rank"]).to_dict("records")
    assert own == model.recommend(user="c7", exclude_seen=True, **asked)

    pd.DataFrame({"Customer ID": ["c7", "new", "c7"]}).to_csv("users.csv", index=False)
    pd.DataFrame({"sku": ["red-mug", "blue-mug"]}).to_csv("allowed.csv", index=False)
    status, printed = prag(
        "recommend", ws, "--users", "users.csv", "--to", "out", "--allow", "allowed.csv"
    )
    assert (status, "1 users have no history" in printed) == (0, True)
    assert (
        pd.read_parquet("out").groupby("user").item.agg(set).tolist()
        == [{"red-mug", "blue-mug"}] * 2
    )

    assert "1. red" in prag("related", ws, "--item", "red-mug", "--kind", "together")[1]
    for wrong in (("--item", "nothing"), ("--to", "x.csv", "--where", "size=1"), ()):
        assert prag("related", ws, *wrong)[0] == 2


def test_a_new_catalogue_takes_effect_beside_a_run_and_outlasts_it(prag, ws, catalogue):
    model, today = prag_ray.load(ws), catalogue.copy()
    gone, dearer = (row["item"] for row in model.recommend(["red-mug"], k=2))
    today.loc[today.sku == dearer, "price"] = "$99.00"
    today.loc[today.sku == gone, ["sku", "name"]] = "red-mug-set", "red mug set"
    today.to_csv("today.csv", index=False)

    def assert_current():
        rows = {row["item"]: row for row in model.recommend(["red-mug"], k=999, fields=["price"])}
        assert (gone in rows, rows[dearer]["price"]) == (False, "$99.00")
        assert "red-mug-set" in list(rows)[:30]
        assert model.related(gone, k=1)

    with Workspace(ws).writing():
        assert (
            "300 products, 1 of them new; 1 unavailable"
            in prag("update", ws, "--items", "today.csv")[1]
        )
    assert_current()
    prag_ray.run(ws, items=catalogue)  # the nightly run's old file
    assert_current()
    assert "red-mug-set" in set(pd.read_parquet(ws / "items").item)

    for lossy, cause in (
        (today[:200], "lacks 100 of the 300"),
        (today.drop(columns="price"), "no column of price"),
    ):
        with pytest.raises(prag_ray.UserError, match=cause):
            prag_ray.update(ws, items=lossy)
    assert_current()
    assert prag_ray.update(ws, items=today[:200], force=True)["listed"] == 200
    assert len(model.recommend([], k=999)) == 200
    assert (ws / "report.html").exists()
