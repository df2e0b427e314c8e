"""`prag ingest` on 100,000 and 1,000,000 lines: python benchmarks/ingest_scale.py REVIEWS

The lines repeat the texts of REVIEWS, a Parquet file, under new ids.
"""

import sys
import tempfile

import duckdb
from harness import measured

LINES = """
COPY (SELECT 'u' || hash(n) % ({size} // 5) AS "user", 'i' || hash(n, 1) % ({size} // 50) AS item,
             1 + n % 5 AS rating, text || ' ' || n AS text, 1500000000 + n AS time
      FROM range({size}) AS numbers(n)
      JOIN (SELECT text, row_number() OVER () - 1 AS place FROM reviews)
        ON place = n % {texts}) TO '{file}'
"""


def main(reviews: str) -> None:
    texts = len(duckdb.read_parquet(reviews).create_view("reviews"))
    for suffix in ("csv", "json"):
        costs = []
        for size in (100_000, 1_000_000):
            with tempfile.TemporaryDirectory() as folder:
                file = f"{folder}/lines.{suffix}"
                duckdb.sql(LINES.format(size=size, texts=texts, file=file))
                costs.append(measured("ingest", f"{folder}/ws", "--reviews", file))
        small, large = costs
        print(
            f"{suffix}: {small.seconds:.0f} s and {large.seconds:.0f} s "
            f"({large.seconds / small.seconds:.1f}×); "
            f"{small.driver_gb:.2f} and {large.driver_gb:.2f} GB"
        )


if __name__ == "__main__":
    main(sys.argv[1])
