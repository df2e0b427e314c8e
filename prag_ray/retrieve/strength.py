"""How much of the mean query marginalisation takes out, and how validation chooses that."""

import numpy as np
import pyarrow as pa

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.splits import TRAIN
from prag_ray.encode.embeddings import vectors_of
from prag_ray.encode.encoder import unit
from prag_ray.retrieve.closeness import relevance

STRENGTHS = np.arange(11) / 10


def personalise(queries: np.ndarray, means: np.ndarray, strength: float | np.ndarray) -> np.ndarray:
    """Q − strength · mean, at length 1. The paper's strength is 1."""
    return unit(queries - strength * means)


def relevance_by_strength(
    corpus: Corpus,
    passages: pa.Table,
    rows: np.ndarray,
    queries: np.ndarray,
    means: np.ndarray,
) -> list[list[float]]:
    """The relevance at each of `STRENGTHS`, for each held-out row whose item has passages."""
    owners, vectors = passages["row"].to_numpy(), vectors_of(passages)
    trained, items = corpus.part[owners] == TRAIN, corpus.item[owners]
    table = []
    for row, query, mean in zip(rows, queries, means, strict=True):
        pool = vectors[trained & (items == corpus.item[row])]
        if len(pool):
            personal = personalise(query, mean, STRENGTHS[:, None])
            table.append(relevance(personal, pool, vectors[owners == row]).tolist())
    return table


def choose_strength(relevances: np.ndarray, tolerance: float) -> float:
    """The greatest of `STRENGTHS` whose relevance is within `tolerance` of the best.

    Relevance alone would choose a query that shows every user the same passage.
    """
    best = relevances.max()
    return float(STRENGTHS[relevances >= best - tolerance * abs(best)].max())
