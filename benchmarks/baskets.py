"""Baskets, new products and customers: python benchmarks/baskets.py FILE DIR [PART]

FILE is Online Retail. Lines with a positive quantity are kept, once for each order and product.
Orders before 10 November 2011 train. One product of each later order of 2 to 30 is hidden. PART is
baskets, new or customers.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import prag_ray
from prag_ray.metrics.intervals import mean_interval

CUT, K = "2011-11-10", 10


def trained(folder: Path, lines: pd.DataFrame, titles: pd.DataFrame, users: bool) -> prag_ray.Model:
    columns = ["order", "item", "time", *["user"] * users]
    events = lines[columns].assign(type="purchase")
    return prag_ray.run(folder, events=events, items=titles, settings={"data.split": "none"})


def hits(model: prag_ray.Model, baskets: list[list[str]]) -> np.ndarray:
    lists = (model.recommend(rest, kind="together", k=K) for _, *rest in baskets)
    pairs = zip(baskets, lists, strict=True)
    return np.array([hidden in {row["item"] for row in rows} for (hidden, *_), rows in pairs])


def customers(model: prag_ray.Model, before: pd.DataFrame, later: pd.DataFrame) -> None:
    """Each returning customer's first later order, out of what ten products could hold."""
    recent = before[before.time >= pd.Timestamp(CUT) - pd.Timedelta(days=28)]
    trending, owned = recent.item.value_counts().index.tolist(), before.groupby("user").item
    found: dict[str, list[list[float]]] = {
        "next order, most bought": [],
        "new products, trending": [],
    }
    for user, lines in later[later.user.isin(before.user.dropna())].groupby("user"):
        order, own = set(lines[lines.order == lines.order.iloc[0]].item), owned.get_group(user)
        most = own[::-1].value_counts(sort=False).sort_values(ascending=False, kind="stable").index
        new = [item for item in trending[: len(most) + K] if item not in most]
        for rows, right, control, unseen in zip(
            found.values(),
            (order, order - set(own)),
            ([*most, *new], new),
            (False, True),
            strict=True,
        ):
            ours = [row["item"] for row in model.recommend(user=user, k=K, exclude_seen=unseen)]
            if right:
                rows.append(
                    [len(right & set(some[:K])) / min(K, len(right)) for some in (ours, control)]
                )
    for name, rows in found.items():
        ours, theirs = np.array(rows).T
        gain = "{:+.3f} ({:+.3f} to {:+.3f})".format(
            *mean_interval(ours - theirs, range(len(rows)), 0)
        )
        print(f"{name}: {ours.mean():.3f} against {theirs.mean():.3f}, {gain}, n={len(rows)}")


def main(file: str, folder: str, *parts: str) -> None:
    names = {"InvoiceNo": "order", "StockCode": "item", "InvoiceDate": "time", "CustomerID": "user"}
    lines = pd.read_parquet(file).rename(columns=names).query("Quantity > 0")
    lines = lines.drop_duplicates(["order", "item"]).sort_values("time", kind="stable")
    lines["user"] = lines.user.map("{:.0f}".format, na_action="ignore")
    titles = (
        lines.dropna(subset="Description").groupby("item").Description.agg(lambda t: t.mode()[0])
    )
    titles = titles.rename("title").reset_index()
    before, later, rng = lines[lines.time < CUT], lines[lines.time >= CUT], np.random.default_rng(0)
    orders = (items.tolist() for _, items in later.groupby("order").item)
    baskets = [rng.permutation(items).tolist() for items in orders if 2 <= len(items) <= 30]

    if not parts or {"baskets", "new"} & set(parts):
        whole = hits(trained(Path(folder, "whole"), before, titles, False), baskets)
        print("HR@10 {:.3f} ({:.3f} to {:.3f})".format(*mean_interval(whole, range(len(whole)), 0)))
    if not parts or "new" in parts:
        new = set(titles.item.sample(frac=0.05, random_state=0))
        model = trained(Path(folder, "new"), before[~before.item.isin(new)], titles, False)
        is_new, found = np.array([basket[0] in new for basket in baskets]), hits(model, baskets)
        print(f"new products: HR@10 {found[is_new].mean():.3f} on {is_new.sum()} baskets")
        print(f"the others: {found[~is_new].mean():.3f} against {whole[~is_new].mean():.3f}")
        each = [[item, *(i for i in b if i != item)] for b in baskets for item in b if item in new]
        print(f"each new product hidden in turn: {hits(model, each).mean():.3f} on {len(each):,}")
    if not parts or "customers" in parts:
        customers(trained(Path(folder, "customers"), before, titles, True), before, later)


if __name__ == "__main__":
    main(*sys.argv[1:])
