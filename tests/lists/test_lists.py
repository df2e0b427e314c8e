import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import prag_ray
from prag_ray import UserError
from prag_ray.catalogue.products import labels
from prag_ray.data.items.catalogue import is_in_stock, read_catalogue
from prag_ray.data.read.source import Source
from prag_ray.learn.sparse import cells, products, spread, strongest
from prag_ray.workspace.workspace import Workspace

BASKET = ["red-mug", "red-tray"]


def items(rows):
    return [row["item"] for row in rows]


def test_orders_train_no_model_of_sequences_and_their_order_means_nothing(orders, model):
    assert "gru4rec" not in Workspace(orders).stages
    listed = model.recommend(BASKET, k=8)
    assert all(item.startswith("red-") for item in items(listed))
    assert not set(items(listed)) & set(BASKET)
    assert items(model.related(BASKET, kind="together", k=8)) == items(listed)
    assert {row["because"]["item"] for row in listed} <= {*BASKET, None}
    assert listed[0]["because"]["source"] in ("together", "similar")
    assert model.recommend(BASKET[::-1], k=8) == listed


def test_the_metrics_beat_their_controls(orders):
    metrics = json.loads((orders / "metrics.json").read_text())
    assert (
        metrics["baskets"]["together"]["hr_at_10_low"] > metrics["baskets"]["trending"]["hr_at_10"]
    )
    assert metrics["customers"]["new"]["gain_low"] > 0
    assert "Baskets and customers" in (orders / "report.html").read_text()


def test_a_new_product_is_listed_and_has_lists(orders, model):
    sold = set(pd.read_parquet(orders / "events").item)
    [row] = [r for r in model.recommend(["teal-small-mug"], k=30) if r["item"] == "teal-mug"]
    assert row["because"] == {"source": "similar", "item": "teal-small-mug"}
    assert all(
        "teal" in i or "mug" in i
        for i in items(model.related("teal-mug", kind="together", k=5, allow=sold))
    )
    assert set(items(model.related("teal-mug", k=2))) == {"teal-small-mug", "teal-large-mug"}


def test_a_customer_gets_their_own_list_and_a_stranger_the_popular_one(orders, model):
    events = pd.read_parquet(orders / "events")
    own, listed = set(events.query("user == 'c3'").item), model.recommend(user="c3", k=3)
    assert set(items(listed)) <= own
    assert listed[0]["because"] == {"source": "history", "item": listed[0]["item"]}
    assert not own & set(items(model.recommend(user="c3", exclude_seen=True, k=100)))
    assert model.recommend(user="nobody") == model.recommend([])
    assert model.recommend([])[0]["because"] == {"source": "trending", "item": None}
    assert model.recommend(BASKET, user="c3") == model.recommend(BASKET)


@pytest.mark.parametrize(
    ("where", "query"),
    [
        (["category=MUGS"], "category.str.endswith('mugs')"),
        (["category=Home>Living", "price<=12"], "category.str.contains('Living') and cost <= 12"),
        ("in_stock=true", "availability == 'in stock'"),
        (
            {"brand": ["Maker 1", "Maker 2"], "in_stock": False},
            "maker in (1, 2) and availability != 'in stock'",
        ),
        (["tags=gift", "vendor!=Maker 0"], "tags.str.contains('gift') and maker != 0"),
        (["price=34", "item=rust-large-apron|red-mug"], "sku == 'rust-large-apron'"),
        (["category=Boats"], "cost < 0"),
    ],
)
def test_a_filter_comes_before_the_cut(model, catalogue, where, query):
    table = catalogue.assign(
        cost=catalogue.price.str[1:].astype(float), maker=catalogue.vendor.str[-1].astype(int)
    )
    passing = set(table.query(query).sku) - set(BASKET)
    for rows in (
        model.recommend(BASKET, where=where, k=15),
        model.related(BASKET, where=where, k=15),
        model.recommend(user="c3", where=where, k=15, exclude=BASKET),
    ):
        assert set(items(rows)) <= passing
        assert len(rows) == min(15, len(passing))
        assert [row["score"] for row in rows] == sorted(
            (row["score"] for row in rows), reverse=True
        )


def test_a_narrow_filter_still_ranks(model):
    assert model.recommend(BASKET, where="category=aprons", k=1)[0]["item"].startswith("red-")


def test_candidates_an_allow_list_caps_and_fields(model, catalogue):
    given = ["blue-rug", "unknown", "red-rug", *catalogue.sku[-30:]]
    ranked = items(model.recommend(BASKET, candidates=given))
    assert (ranked[0], set(ranked)) == ("red-rug", set(given) - {"unknown"})
    assert items(model.recommend(BASKET, allow=given, k=3)) == ranked[:3]
    assert model.recommend(BASKET, allow=[]) == []
    capped = model.recommend(
        BASKET, cap={"brand": 3, "category": 2}, fields=["brand", "category"], k=50
    )
    assert set(Counter(row["brand"] for row in capped).values()) == {3}
    assert max(Counter(row["category"] for row in capped).values()) <= 2
    assert capped[0]["item"] == model.recommend(BASKET)[0]["item"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"where": "colour=red"}, "no column 'colour', only item, title, category"),
        ({"where": "price<cheap"}, "no number"),
        ({"fields": ["size"]}, "no column 'size'"),
        ({"cap": {"brand": 0}}, "whole number"),
        ({"kind": "similar"}, "use 'next' or 'together'"),
        ({"candidates": "red-mug"}, "give a list"),
    ],
)
def test_mistakes(model, arguments, message):
    with pytest.raises(UserError, match=message):
        model.recommend(BASKET, **arguments)


def test_a_catalogue_alone_gives_similar_items(catalogue, tmp_path):
    model = prag_ray.run(tmp_path, items=catalogue)
    assert set(items(model.related("red-small-jug", k=2))) & {"red-jug", "red-large-jug"}
    assert model.related("unknown") == []
    with pytest.raises(UserError, match="--events"):
        model.related("red-jug", kind="together")


def test_categories_as_shops_write_them():
    assert labels("A > B, C") == ["a > b, c", "b, c", "a", "a > b", "b", "c"]
    assert labels("['A' 'B']") == labels("['A', 'B']") == ["a", "b"]
    assert labels('[["A", "B"], ["C"]]') == labels("A > B | C") == ["a > b", "b", "a", "c"]


def test_stock_as_shops_write_it(tmp_path):
    cells = [
        "In stock (5)",
        "10+",
        "Only 2 left",
        "https://schema.org/InStock",
        "1",
        "0",
        "-2",
        "Sold out",
        "?",
    ]
    assert list(map(is_in_stock, cells)) == [True] * 5 + [False] * 3 + [None]
    (file := tmp_path / "a.csv").write_text(
        "Handle,Title,Variant Inventory Qty\ntee,Tee,5\ntee,,0\n"
    )
    assert read_catalogue(Source(str(file)))[0].table.to_pylist() == [
        {"item": "tee", "title": "Tee", "Variant Inventory Qty": 5}
    ]


def test_the_kernels_give_what_scipy_does():
    matrix = sparse.random(30, 40, 0.2, "csr", np.float32, 0)
    dense, rows, others = matrix.toarray(), np.array([3, 29, 3]), np.array([7, 0, 21])
    np.testing.assert_allclose(cells(matrix, rows, others), dense[rows][:, others])
    np.testing.assert_allclose(products(matrix, rows, others), dense[rows] @ dense[others].T, 1e-5)
    np.testing.assert_allclose(spread(matrix, rows, np.arange(3)), np.arange(3) @ dense[rows], 1e-5)
    np.testing.assert_allclose(strongest(matrix, 2).sum(1).A1, np.sort(dense)[:, -2:].sum(1), 1e-5)
