"""Tunes the blends and trains the ranker on some validation targets, and compares on the rest."""

import numpy as np

from prag_ray.learn.scores import rank_of
from prag_ray.sessions.blends import Blends, tune_blends
from prag_ray.sessions.config import BLENDS, MODELS, RankerConfig
from prag_ray.sessions.features import FEATURES
from prag_ray.sessions.ranker import MIN_SLATES, Examples, Ranker
from prag_ray.sessions.ranking import CUTOFF, gains
from prag_ray.sessions.trials import Arrays, joined

#: Beyond so many rows, more slates teach more than longer ones, so wrong candidates are sampled.
ROWS, LEAST_SHARE = 600_000, 0.2


def choose(
    tuning: list[Arrays], jury: list[Arrays], config: RankerConfig, seed: int, threads: int
) -> tuple[Blends, Ranker | None, dict[str, float]]:
    """Takes shards from `trials.for_tuning`. The last result is each model's NDCG on the jury."""
    tuning, jury = (list(filter(None, shards)) for shards in (tuning, jury))
    if not (tuning and jury):
        return Blends(), None, {}
    seen, unseen = joined(tuning), joined(jury)
    blends, ranker = tune_blends(seen["z"], seen["sweep"]), None
    ranks: Arrays = {model: unseen[model] for model in MODELS if model in unseen}
    ranks |= {blend: blends.ranks(blend, unseen["z"], unseen["sweep"]) for blend in BLENDS}
    if np.count_nonzero(seen["size"]) >= MIN_SLATES:
        share = min(max(ROWS / len(seen["features"]), LEAST_SHARE), 1)
        ranker = Ranker.fit(examples(seen), FEATURES, config, seed, threads, share)
        ranks["ranker"] = np.full(len(unseen["size"]), CUTOFF + 1)
        ranks["ranker"][unseen["size"] > 0] = _ranks(ranker, examples(unseen))
    return blends, ranker, {model: gains(r)["ndcg"].mean() for model, r in ranks.items()}


def examples(trials: Arrays) -> Examples:
    held = trials["size"] > 0
    sizes, labels = trials["size"][held], np.zeros(len(trials["features"]), bool)
    labels[np.cumsum(sizes) - sizes + trials["place"][held]] = True
    return Examples(trials["features"], sizes, labels)


def _ranks(ranker: Ranker, slates: Examples) -> list[int]:
    if not len(slates.sizes):
        return []
    cuts = np.cumsum(slates.sizes)[:-1]
    places = map(np.argmax, np.split(slates.labels, cuts))
    return list(map(rank_of, np.split(ranker.scores(slates.features), cuts), map(int, places)))
