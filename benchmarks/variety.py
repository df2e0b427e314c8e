"""How many texts an item's first 20 test users get: python benchmarks/variety.py DIR"""

import json
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq


def main(folder: str) -> None:
    answers = pq.read_table(f"{folder}/explanations").to_pandas().groupby("item").head(20)
    counts = answers.groupby("item")["text"].agg(["size", "nunique"])
    full = counts[counts["size"] == 20]["nunique"]
    print(f"{np.mean(full):.1f} distinct texts, over the {len(full)} items with 20 test users")
    metrics = json.loads(Path(folder, "metrics.json").read_text())
    ours, central = (
        metrics["explanations"]["relevance"],
        metrics["controls"]["central"]["relevance"],
    )
    print(f"relevance {ours:.3f}: {ours / central:.1%} of the central passage's")


if __name__ == "__main__":
    main(sys.argv[1])
