"""The passages that the workspace's retriever ranks first, with no filter."""

import numpy as np

from prag_ray.encode.config import Device
from prag_ray.metrics.scorer import ShardText
from prag_ray.retrieve.closeness import TOP
from prag_ray.retrieve.strength import personalise
from prag_ray.workspace.snapshot import Parts


class Retrieval:
    def __init__(self, parts: Parts, device: Device) -> None:
        self._parts, self._retriever = parts, parts.retriever("evidence", device)
        self._marginal = parts.marginal(self._retriever)

    def passages(
        self, shard: int, rows: np.ndarray, strength: float | None = None
    ) -> list[list[str]]:
        """For the pair of each held-out row. `strength` replaces that of marginalisation."""
        if not len(rows):
            return []
        parts = self._parts
        users, items = parts.catalogue.user[rows], parts.catalogue.item[rows]
        queries = personalise(
            self._retriever.predict(users, items).queries,
            self._marginal.means(users, items),
            parts.strength if strength is None else strength,
        )
        text = ShardText(parts.catalogue, parts.embeddings.passages(shard))
        return [
            list(map(text.text, text.nearest(row, query, TOP)))
            for row, query in zip(rows, queries, strict=True)
        ]
