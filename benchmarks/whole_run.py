"""Times a run and audits its output: python benchmarks/whole_run.py NEW_DIR --reviews FILE …"""

import sys
from pathlib import Path

import duckdb
from harness import measured

AUDIT = """
WITH cited AS (SELECT "user", item, unnest(citations, recursive := true) FROM explanations),
     tests AS (SELECT DISTINCT "user", item FROM reviews WHERE split = 'test')
SELECT (SELECT count(*) FROM tests) AS test_pairs,
       (SELECT count(*) FROM explanations) AS "rows",
       (SELECT count(*) FROM tests ANTI JOIN explanations USING ("user", item)) AS missing,
       (SELECT count(*) FROM cited) AS citations,
       (SELECT count(*) FROM cited c JOIN reviews r USING (review_id, item)
        WHERE r.split = 'train' AND r."user" <> c."user"
          AND r.text[c.start + 1 : c."end"] = c.quote) AS exact_slices_by_others
"""


def main(folder: str, *arguments: str) -> None:
    cost = measured("run", folder, *arguments)
    print(f"{cost.seconds:.0f} s, peak memory {cost.total_gb:.1f} GB")
    if Path(folder, "explanations").exists():
        for table in ("reviews", "explanations"):
            duckdb.read_parquet(f"{folder}/{table}/*.parquet").create_view(table)
        print(duckdb.sql(AUDIT))


if __name__ == "__main__":
    main(*sys.argv[1:])
