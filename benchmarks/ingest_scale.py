"""`prag ingest`: python benchmarks/ingest_scale.py release|nodes REVIEWS, or events

`release` times a million lines beside the released commit, and `nodes` gives them to two nodes on
loopback. The lines repeat the texts of REVIEWS, a Parquet file, under new ids. `events` compares a
generated log of a million events with one of ten million.
"""

import os
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import duckdb
import loopback
from against_release import RELEASE, ROOT, seconds, tree_of
from harness import measured

LINES = """
COPY (SELECT 'u' || hash(n) % ({size} // 5) AS "user", 'i' || hash(n, 1) % ({size} // 50) AS item,
             1 + n % 5 AS rating, text || ' ' || n AS text, 1500000000 + n AS time
      FROM range({size}) AS numbers(n)
      JOIN (SELECT text, row_number() OVER () - 1 AS place FROM reviews)
        ON place = n % {texts}) TO '{file}'
"""
EVENTS = """
COPY (SELECT n // 5 AS session, ({size} // 20 * pow(hash(n) % 1000000 / 1e6, 2))::INT AS item,
             1600000000 + n AS time
      FROM range({size}) AS numbers(n)) TO '{file}'
"""
MILLION = 1_000_000


def lines(reviews: str, file: Path) -> Path:
    texts = len(duckdb.read_parquet(reviews).create_view("reviews"))
    duckdb.sql(LINES.format(size=MILLION, texts=texts, file=file))
    return file


def release(folder: Path, reviews: str) -> None:
    trees = tree_of(RELEASE), ROOT
    for suffix in ("csv", "json"):
        file = lines(reviews, folder / f"lines.{suffix}")
        old, new = (
            seconds(tree, "ingest", folder / f"{suffix}-{n}", "--reviews", file)
            for n, tree in enumerate(trees)
        )
        print(f"{suffix}: {old:.0f} s in {RELEASE} and {new:.0f} s in this tree ({old / new:.1f}×)")


def nodes(folder: Path, reviews: str) -> None:
    """The workspace is in an object store, and the file on the driver's disk."""
    file = lines(reviews, folder / "lines.csv")
    with (
        loopback.s3(folder) as store,
        loopback.cluster(folder, [{"num_cpus": 1}] * 2, store) as (environment, raylets),
        patch.dict(os.environ, environment),
        loopback.worked(raylets) as busy,
    ):
        cost = measured("ingest", "s3://shop/ws", "--reviews", file)
    shares = " and ".join(f"{own / sum(busy):.0%}" for own in busy)
    print(f"{cost.seconds:.0f} s, driver {cost.driver_gb:.2f} GB; the nodes did {shares}")


def events(folder: Path) -> None:
    costs = []
    for size in (MILLION, 10 * MILLION):
        duckdb.sql(EVENTS.format(size=size, file=(file := folder / f"{size}.parquet")))
        costs.append(measured("ingest", folder / str(size), "--events", file))
    small, large = costs
    print(
        f"{small.seconds:.0f} s and {large.seconds:.0f} s ({large.seconds / small.seconds:.1f}×); "
        f"driver {small.driver_gb:.2f} and {large.driver_gb:.2f} GB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        part = {"release": release, "nodes": nodes, "events": events}[sys.argv[1]]
        part(Path(scratch), *sys.argv[2:])
