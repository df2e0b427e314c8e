"""The paper's study of popularity bias: accuracy within strata of propensity."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from prag_ray.metrics.rankings import gains, lowest
from prag_ray.sessions.blends import GRID, Blends

PERCENTILES = range(10, 100, 10)
EXTREME = 0.1  # share of the actions at each end that the robustness ratio compares


def strata(ranks: Mapping[str, np.ndarray], propensity: np.ndarray) -> dict[str, Any]:
    """For each model: HR and MRR below (Q1) and above (Q2) each percentile, and bottom ÷ top."""
    sides = {
        "below": {x: lowest(propensity, x / 100) for x in PERCENTILES},
        "above": {x: lowest(-propensity, 1 - x / 100) for x in PERCENTILES},
    }
    bottom, top = lowest(propensity, EXTREME), lowest(-propensity, EXTREME)
    found: dict[str, Any] = {model: {} for model in ranks}
    for model, of_model in ranks.items():
        for metric in ("hr", "mrr"):
            values = gains(of_model)[metric]
            found[model][metric] = {
                side: {str(x): values[rows].mean() for x, rows in cuts.items()}
                for side, cuts in sides.items()
            }
            if values[top].any():
                found[model][metric]["robustness"] = values[bottom].mean() / values[top].mean()
    return found


def weight_sweep(z: np.ndarray, sweep: np.ndarray, threshold: float) -> dict[str, Any]:
    """HR and MRR at each weight of GRU4Rec: everywhere, or in the fixed blend's low stratum."""
    curves: dict[str, Any] = {}
    for blend in ("constant", "fixed"):
        for weight in GRID:
            values = gains(Blends(weight, threshold, weight).ranks(blend, z, sweep))
            for metric in ("hr", "mrr"):
                curves.setdefault(metric, {}).setdefault(blend, {})[f"{weight:g}"] = values[
                    metric
                ].mean()
    return curves


def distribution(log_propensity: np.ndarray) -> dict[str, float]:
    counts, edges = np.histogram(log_propensity, 20)
    return {
        f"{x:.3f}": n / counts.sum()
        for x, n in zip((edges[1:] + edges[:-1]) / 2, counts, strict=True)
    }


def by_decile(values: np.ndarray, of: np.ndarray) -> dict[str, float]:
    """The mean of `values` in each tenth of the actions, under its middle percentile."""
    tenths = np.array_split(lowest(of, 1), 10)
    return {str(10 * n + 5): values[rows].mean() for n, rows in enumerate(tenths) if len(rows)}


def correlation(first: np.ndarray, second: np.ndarray) -> float | None:
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else None
