"""Scores ratings and queries: each shard gives sums, and the driver divides them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.splits import SPLITS, TEST, VALID
from prag_ray.retrieve.closeness import DAMPINGS, shrunken, squared_distance
from prag_ray.retrieve.retriever import Retriever


def scored_split(corpus: Corpus) -> int:
    return TEST if corpus.held_out(TEST).any() else VALID


def rating_metrics(corpus: Corpus, reports: list[dict[str, Any]]) -> dict[str, Any]:
    split = scored_split(corpus)
    if not (pairs := int(corpus.held_out(split).sum())):
        return {}
    sums = {name: np.sum([report[name] for report in reports], 0) for name in reports[0]}
    damping = int(sums["item_mean_valid"].argmin())  # the baseline is tuned too
    errors = {
        "rmse": (sums["rating"] / pairs) ** 0.5,
        "rmse_biases": (sums["biases"] / pairs) ** 0.5,
    }
    return {
        "split": SPLITS[split],
        "pairs": pairs,
        **({"rating": errors} if corpus.scale.rated else {}),
        "query": {
            "distance": sums["query"] / pairs,
            "distance_item_mean": sums["item_mean"][damping] / pairs,
            "item_mean_damping": DAMPINGS[damping],
        },
    }


def rating_scorer(retriever: Retriever) -> Callable[[int], dict[str, Any]]:
    split = scored_split(corpus := retriever.histories.corpus)
    histories, centre = retriever.histories, retriever.histories.centre()
    masks = [corpus.held_out(part) for part in (split, VALID)]

    def item_mean(rows: np.ndarray) -> list[float]:
        items, truths = corpus.item[rows], histories.vectors[rows].astype(np.float32)
        means, counts = histories.item_means[items], histories.items.counts[items]
        return [
            squared_distance(shrunken(means, counts, centre, d), truths).sum() for d in DAMPINGS
        ]

    def work(shard: int) -> dict[str, Any]:
        every = corpus.rows(shard)
        rows, valid = (every[mask[every]] for mask in masks)
        users, items, ratings = corpus.user[rows], corpus.item[rows], corpus.rating[rows]
        predicted = retriever.predict(users, items)
        biases = histories.biases.predict(users, items).clip(*corpus.scale)
        return {
            "rating": np.square(predicted.ratings - ratings).sum(),
            "biases": np.square(biases - ratings).sum(),
            "query": float(squared_distance(predicted.queries, histories.vectors[rows]).sum()),
            "item_mean": item_mean(rows),
            "item_mean_valid": item_mean(valid),
        }

    return work
