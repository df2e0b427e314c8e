"""faiss beside exact search: python benchmarks/faiss_recall.py DIR

The leads of the workspace's largest item are searched for each of that item's passages.
"""

import sys

import numpy as np
from harness import Rates

from prag_ray.encode.embeddings import vectors_of
from prag_ray.evidence.nearest import Nearest
from prag_ray.evidence.points import Pools
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace


def main(folder: str) -> None:
    snapshot, rates = Snapshot.complete(Workspace(folder)), Rates("passages")
    item, pools = (
        int(np.bincount(snapshot.corpus.item).argmax()),
        Pools(snapshot.folder("points"), snapshot.corpus),
    )
    leads, passages = (
        pools.of(item).vectors,
        vectors_of(snapshot.embeddings.of(snapshot.corpus.rows_of(item))),
    )
    cosine, index = pools.floor + snapshot.settings.points.same * (1 - pools.floor), Nearest(leads)
    exact = rates.time("exact", len(passages), lambda: passages @ leads.T > cosine)
    found = rates.time("faiss", len(passages), lambda: index.within(passages, cosine))
    recall = exact[found].sum() / exact.sum()
    print(f"{len(leads):,} leads, {len(passages):,} passages, recall {recall:.3f}")


if __name__ == "__main__":
    main(sys.argv[1])
