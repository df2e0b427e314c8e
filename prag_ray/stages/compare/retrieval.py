"""The passages that the workspace's retriever ranks first, with no filter."""

import numpy as np

from prag_ray.encode.config import Device
from prag_ray.metrics.scorer import ShardText
from prag_ray.retrieve.closeness import TOP
from prag_ray.retrieve.strength import personalise
from prag_ray.workspace.snapshot import Snapshot


class Retrieval:
    def __init__(self, snapshot: Snapshot, device: Device) -> None:
        self._snapshot, self._retriever = snapshot, snapshot.retriever("evidence", device)
        self._marginal = snapshot.marginal(self._retriever)

    def passages(
        self, shard: int, rows: np.ndarray, strength: float | None = None
    ) -> list[list[str]]:
        """For the pair of each held-out row. `strength` replaces that of marginalisation."""
        if not len(rows):
            return []
        snapshot = self._snapshot
        users, items = snapshot.corpus.user[rows], snapshot.corpus.item[rows]
        queries = personalise(
            self._retriever.predict(users, items).queries,
            self._marginal.means(users, items),
            snapshot.strength if strength is None else strength,
        )
        text = ShardText(snapshot.corpus, snapshot.embeddings.passages(shard))
        return [
            list(map(text.text, text.nearest(row, query, TOP)))
            for row, query in zip(rows, queries, strict=True)
        ]
