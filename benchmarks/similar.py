"""Similar items from a catalogue alone: python benchmarks/similar.py ITEMS BUNDLES

Prints the share of the items that have a bundle-mate among their ten `similar` ones.
"""

import sys
import tempfile
from collections import defaultdict

import numpy as np
import pandas as pd

import prag_ray


def main(items: str, bundles: str) -> None:
    mates = defaultdict[str, set[str]](set)
    for _, members in pd.read_csv(bundles, dtype=str).groupby("bundle").item:
        for item in members:
            mates[item].update(members)
    with tempfile.TemporaryDirectory() as folder:
        model = prag_ray.run(folder, items=items)
        hits = [
            any(row["item"] in own for row in model.related(item, k=10))
            for item, own in mates.items()
        ]
    print(f"{np.mean(hits):.1%} of {len(hits):,} items; {np.mean(hits[1::2]):.1%} of every second")


if __name__ == "__main__":
    main(*sys.argv[1:])
