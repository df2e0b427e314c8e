"""From the replayed targets to the next-item figures of `metrics.json`."""

from typing import Any

import numpy as np

from prag_ray.data.config import TYPES
from prag_ray.metrics.popularity import by_decile, correlation, distribution, strata, weight_sweep
from prag_ray.metrics.rankings import accuracy, exposure, hit_rates
from prag_ray.sessions.blends import Blends
from prag_ray.sessions.config import MODELS
from prag_ray.sessions.propensity import item_propensity


def summarise_lists(
    trials: dict[str, np.ndarray], counts: np.ndarray, gamma: float, blends: Blends, seed: int
) -> dict[str, Any]:
    """`trials` are those of `for_scoring`, with each target's `session`."""
    z, sweep, popularity = trials["z"], trials["sweep"], counts[trials["target"]]
    ranks: dict[str, np.ndarray] = {model: trials[model] for model in MODELS if model in trials}
    shuffled = np.random.default_rng(seed).permutation(z)
    controls = {f"{b}_shuffled": blends.ranks(b, shuffled, sweep) for b in ("fixed", "dynamic")}
    controls["own"] = trials["own"]
    figures = {
        model: accuracy(of_model, trials["session"], popularity, seed)
        for model, of_model in (ranks | controls).items()
    }
    repeat = trials["repeat"]
    for model in (*ranks, "own"):
        own, unseen = trials[model], trials[f"{model}/unseen"]
        figures[model] |= hit_rates(own) | hit_rates(own[repeat], "repeat_")
        figures[model] |= hit_rates(own[~repeat], "new_") | hit_rates(unseen[~repeat], "discovery_")
        for kind in np.unique(trials["type"][trials["type"] > 0]):
            figures[model] |= hit_rates(own[trials["type"] == kind], f"{TYPES[kind]}_")
    for model in ranks:
        listed = np.bincount(trials[f"{model}/listed"], trials[f"{model}/times"], len(counts))
        figures[model] |= exposure(listed[: len(counts)], counts)
    propensity = np.log(item_propensity(counts, gamma))
    study = {
        "items": distribution(propensity[counts > 0]),
        "target_by_history": by_decile(propensity[trials["target"]], z),
        "by_target": strata(ranks, popularity),
        "by_history": strata(ranks, z),
        "correlation": correlation(propensity[trials["target"]], z),
        "weights": weight_sweep(z, sweep, blends.threshold),
    }
    return {"sessions": figures, "popularity": study}
