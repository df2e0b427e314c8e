"""The accuracy of next-item lists, from each target's rank."""

import numpy as np

from prag_ray.metrics.intervals import bounded, mean_interval
from prag_ray.sessions.ranking import CUTOFF, gains

TAIL = 0.2
CUTOFFS = (5, 10, CUTOFF)


def accuracy(
    ranks: np.ndarray, sessions: np.ndarray, popularity: np.ndarray, seed: int
) -> dict[str, float]:
    """With intervals over sessions, and HR on the fifth of targets of least `popularity`."""
    figures: dict[str, float] = {}
    for name, values in gains(ranks).items():
        figures |= bounded(f"{name}_at_{CUTOFF}", mean_interval(values, sessions, seed))
    tail = lowest(popularity, TAIL)
    return figures | {f"tail_hr_at_{CUTOFF}": float(np.mean(ranks[tail] <= CUTOFF))}


def hit_rates(ranks: np.ndarray, prefix: str = "") -> dict[str, float]:
    """HR and MRR at each cut-off. No targets give no figures."""
    return {
        f"{prefix}{name}_at_{k}": float(np.mean((ranks <= k) / (ranks if name == "mrr" else 1)))
        for name in ("hr", "mrr")
        for k in CUTOFFS[: len(CUTOFFS) * bool(len(ranks))]
    }


def exposure(listed: np.ndarray, counts: np.ndarray) -> dict[str, float]:
    """From how often each item was listed, and its training events."""
    return {
        "coverage": np.count_nonzero(listed) / np.count_nonzero(counts),
        "popularity": float(np.average(counts, weights=listed)),
    }


def lowest(values: np.ndarray, share: float) -> np.ndarray:
    """The places of that share of the values, at least one. Ties are parted at random."""
    shuffled = np.random.default_rng(0).permutation(len(values))
    return np.lexsort((shuffled, values))[: max(1, round(share * len(values)))]
