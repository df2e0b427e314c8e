"""Scores the explanations of held-out reviews, pair by pair, beside three controls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.passages import readable
from prag_ray.encode.embeddings import vectors_of
from prag_ray.retrieve.closeness import TOP

CONSTANT = "It is great."
CONTROLS = ("constant", "random", "central")
PREMISES = 3

Record = dict[str, Any]


@dataclass
class ShardText:
    """A shard's passages, held-out ones included."""

    corpus: Corpus
    passages: pa.Table

    def __post_init__(self) -> None:
        self.rows, self.vectors = self.passages["row"].to_numpy(), vectors_of(self.passages)
        self._items = self.corpus.item[self.rows]

    def text(self, place: int) -> str:
        return readable(self.passages["quote"][place].as_py())

    def pool(self, row: int) -> np.ndarray:
        """The passages that may be cited for the pair of a held-out review."""
        item = self.corpus.item[row]
        places = np.arange(*self._items.searchsorted([item, item + 1]))
        owners = self.rows[places]
        return places[
            self.corpus.evidence[owners] & (self.corpus.user[owners] != self.corpus.user[row])
        ]

    def controls(self, row: int, seed: int) -> dict[str, str]:
        """A constant, a random passage of the item, and the one nearest to the mean of them all."""
        if not len(pool := self.pool(row)):
            return {"constant": CONSTANT}
        random = np.random.default_rng([seed, row]).choice(pool)
        central = pool[np.argmax(self.vectors[pool] @ self.vectors[pool].mean(0))]
        return dict(zip(CONTROLS, (CONSTANT, self.text(random), self.text(central)), strict=True))

    def relevance(self, row: int, vector: np.ndarray) -> float:
        """The cosine to the nearest sentence of the held-out review."""
        return float((self.vectors[slice(*self.rows.searchsorted([row, row + 1]))] @ vector).max())

    def nearest(self, row: int, vector: np.ndarray, count: int = PREMISES) -> np.ndarray:
        pool = self.pool(row)
        return pool[np.argsort(-self.vectors[pool] @ vector, kind="stable")[:count]]

    def in_context(self, place: int) -> str:
        """The sentence between its neighbours in its review."""
        around = range(max(place - 1, 0), min(place + 2, len(self.rows)))
        return " ".join(self.text(p) for p in around if self.rows[p] == self.rows[place])


def score_texts(
    shard: ShardText,
    records: Sequence[Record],
    encode: Callable[[list[str]], np.ndarray],
    entails: Callable[[list[str], list[str]], list[bool]],
) -> None:
    """Adds `relevance` to each record of a `row` and a `text`, and `entailed` if it is `judged`.

    A training sentence entails itself, so the judge is not asked about a quotation.
    """
    vectors = encode([record["text"] for record in records])
    waiting = []
    for record, vector in zip(records, vectors, strict=True):
        record["relevance"] = shard.relevance(record["row"], vector)
        if record["judged"]:
            places = shard.nearest(record["row"], vector)
            record["entailed"] = record["text"] in map(shard.text, places)
            waiting.append((record, list(map(shard.in_context, places))))
    for turn in range(PREMISES):
        waiting = [
            (r, premises) for r, premises in waiting if len(premises) > turn and not r["entailed"]
        ]
        verdicts = entails(
            [premises[turn] for _, premises in waiting], [r["text"] for r, _ in waiting]
        )
        for (record, _), verdict in zip(waiting, verdicts, strict=True):
            record["entailed"] = verdict


def agreement(pool: np.ndarray, queries: Sequence[np.ndarray]) -> dict[str, float]:
    """The passages that two queries share in their top five, and what chance would give."""
    first, second = (set(np.argsort(-pool @ query, kind="stable")[:TOP]) for query in queries)
    return {
        "agreement_at_5": len(first & second),
        "agreement_at_5_random": len(first) ** 2 / len(pool),
    }
