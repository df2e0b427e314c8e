"""A system's figures in the comparison. Each has `_low` and `_high`, its 95% interval."""

from collections.abc import Mapping, Sequence

import numpy as np

from prag_ray.metrics.intervals import bounded, mean_interval
from prag_ray.metrics.scorer import Record
from prag_ray.metrics.texts import feature_use, variety

HALVES = 40
QUESTIONS = ("fluency", "informativeness")  # that people are asked


def text_figures(
    records: Sequence[Record], asked: int, features: set[str], seed: int
) -> dict[str, float]:
    """Over the texts that the system gave for the `asked` pairs.

    Resampling would repeat texts and so lower their variety. The intervals of those figures come
    from random halves, whose spread about equals the standard error of the whole.
    """
    if not records:
        return {}

    def of_texts(some: Sequence[Record]) -> dict[str, float]:
        texts = [record["text"] for record in some]
        return variety(texts) | feature_use(texts, [r["feature"] for r in some], features)

    figures: dict[str, float] = {"n": len(records), "coverage": len(records) / asked}
    rng, half = np.random.default_rng(seed), -(-len(records) // 2)
    halves = [
        of_texts([records[i] for i in rng.permutation(len(records))[:half]]) for _ in range(HALVES)
    ]
    for name, value in of_texts(records).items():
        margin = 1.96 * float(np.std([found.get(name, value) for found in halves]))
        most = np.inf if name in ("entr", "div") else 1
        figures |= bounded(name, (value, max(value - margin, 0), min(value + margin, most)))
    for name, key in (("relevance", "relevance"), ("entail", "entailed")):
        if scored := [record for record in records if key in record]:
            values, users = [r[key] for r in scored], [r["user"] for r in scored]
            figures |= bounded(name, mean_interval(values, users, seed)) | {
                f"{name}_n": len(scored)
            }
    return figures


def rating_figures(errors: np.ndarray, users: np.ndarray, seed: int) -> dict[str, float]:
    """An error is NaN where the system gave no rating."""
    if not (given := ~np.isnan(errors)).any():
        return {}
    squares = mean_interval(np.square(errors[given]), users[given], seed)
    return bounded("rmse", [square**0.5 for square in squares]) | {"rmse_n": int(given.sum())}


def net_wins(votes: Mapping[str, Sequence[tuple[str, int]]], seed: int) -> dict[str, float]:
    """Wins less losses on each question, from each pair's votes of 1, 0 or −1."""
    figures: dict[str, float] = {}
    for question, found in votes.items():
        pairs, values = zip(*found, strict=True)
        totals = [round(mean * len(values)) for mean in mean_interval(values, pairs, seed)]
        figures |= bounded(question, totals) | {f"{question}_n": len(values)}
    return figures
