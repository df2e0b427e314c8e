"""The passages that the workspace's retriever ranks first, with no filter."""

import numpy as np

from prag_ray.encode.config import Device
from prag_ray.metrics.scorer import ShardText
from prag_ray.retrieve.closeness import TOP
from prag_ray.workspace.explainer import StoredMarginal


class Retrieval:
    def __init__(self, stored: StoredMarginal, device: Device) -> None:
        self._embeddings, self._marginal = stored.retriever.embeddings, stored.load(device)

    def passages(
        self, shard: int, rows: np.ndarray, strength: float | None = None
    ) -> list[list[str]]:
        """For the pair of each held-out row. `strength` replaces that of marginalisation."""
        if not len(rows):
            return []
        corpus = self._embeddings.corpus
        queries = self._marginal.queries(corpus.user[rows], corpus.item[rows], strength)
        text = ShardText(corpus, self._embeddings.passages(shard))
        return [
            list(map(text.text, text.nearest(row, query, TOP)))
            for row, query in zip(rows, queries, strict=True)
        ]
