"""HR@20 on discoveries, by the public API: python benchmarks/new_targets.py DIR TEST [HISTORY]

TEST is the Parquet file of `--test-events`. A target counts if it is new to its session and has at
least HISTORY events before it. With an earlier tree on PYTHONPATH, this measures that commit.
"""

import sys

import pandas as pd

import prag_ray


def main(folder: str, test: str, history: str = "1") -> None:
    model, events = prag_ray.load(folder), pd.read_parquet(test).sort_values("time")
    hits = []
    for _, items in events["item"].astype(str).groupby(events["session"]):
        session = items.tolist()
        for step in range(int(history), len(session)):
            if (target := session[step]) not in (seen := session[:step]):
                listed = model.recommend(seen, k=20, exclude=seen)
                hits.append(any(found["item"] == target for found in listed))
    print(f"{len(hits):,} new targets, HR@20 {sum(hits) / len(hits):.4f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
