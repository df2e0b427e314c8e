"""Times a run and audits its output: python benchmarks/whole_run.py NEW_DIR --reviews FILE …

Memory is the peak sum of proportional set sizes over the run's processes (Linux).
"""

import contextlib
import sys
import time
from pathlib import Path

import duckdb
import psutil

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
    started, peak = time.perf_counter(), 0
    run = psutil.Popen([sys.executable, "-m", "prag_ray", "run", folder, *arguments])
    while run.poll() is None:
        with contextlib.suppress(psutil.Error):
            processes = [run, *run.children(recursive=True)]
            peak = max(peak, sum(process.memory_full_info().pss for process in processes))
        time.sleep(3)
    if run.returncode:
        sys.exit(run.returncode)
    print(f"{time.perf_counter() - started:.0f} s, peak memory {peak / 1e9:.1f} GB")
    if Path(folder, "explanations").exists():
        for table in ("reviews", "explanations"):
            duckdb.read_parquet(f"{folder}/{table}/*.parquet").create_view(table)
        print(duckdb.sql(AUDIT))


if __name__ == "__main__":
    main(*sys.argv[1:])
