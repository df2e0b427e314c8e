"""Blends of SKNN and GRU4Rec, with GRU4Rec's weight set by the history's propensity z.

Weights are rounded to `WEIGHTS`. So one table of each target's rank at each weight tunes and
scores every blend, exactly as it is served.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numba import njit
from scipy.special import expit

from prag_ray.learn.scores import DEEP, MISSED, Lazy, Scores, lazy, rank_of
from prag_ray.sessions.ranking import CUTOFF

STEPS = 20
GRID = [step / STEPS for step in range(STEPS + 1)]
WEIGHTS = np.array(GRID, np.float32)


@dataclass(frozen=True)
class Blends:
    constant: float = 0.5
    threshold: float = 0.0
    below: float = 0.5
    shift: float = 0.0

    def step(self, blend: str, z: np.ndarray) -> np.ndarray:
        """The place of GRU4Rec's weight in `WEIGHTS`, for each action."""
        if blend == "fixed":  # the two models swap weights at the threshold
            weight = np.where(z < self.threshold, self.below, 1 - self.below)
        elif blend == "dynamic":  # eq. 6
            weight = expit(-z - self.shift)
        else:
            weight = np.full_like(z, self.constant)
        return np.rint(weight * STEPS).astype(int)

    def ranks(self, blend: str, z: np.ndarray, sweep: np.ndarray) -> np.ndarray:
        """`sweep` holds each target's rank at each weight."""
        return sweep[np.arange(len(z)), self.step(blend, z)]


def tune_blends(z: np.ndarray, sweep: np.ndarray) -> Blends:
    """Grid search for the best hit rate, with reciprocal rank to part equals."""

    def winner(blend: str, grid: list[Blends]) -> Blends:
        def merit(blends: Blends) -> tuple[int, float]:
            ranks = blends.ranks(blend, z, sweep)
            return int((ranks <= CUTOFF).sum()), (1 / ranks).sum()

        return max(grid, key=merit)

    if not len(z):
        return Blends()
    cuts = np.quantile(z, np.linspace(0, 1, 11)).tolist()
    fixed = winner("fixed", [Blends(threshold=t, below=w) for t, w in product(cuts, GRID)])
    return Blends(
        winner("constant", [Blends(constant=weight) for weight in GRID]).constant,
        fixed.threshold,
        fixed.below,
        winner("dynamic", [Blends(shift=step / 4) for step in range(-16, 17)]).shift,
    )


def mix(sknn: Scores, gru: Scores, weight: np.float32) -> Scores:
    if isinstance(gru, Lazy) and not weight:  # its best must not be taken for the blend's
        return sknn.copy()
    return sknn * (np.float32(1) - weight) + gru * weight


def sweep_ranks(sknn: Scores, gru: Scores, target: int) -> np.ndarray:
    """The target's rank at each weight, after every item that it ties with."""
    if isinstance(sknn, np.ndarray) and isinstance(gru, np.ndarray):
        return _sweep(sknn, gru, target)
    pool = np.unique(lazy(sknn + gru).leading(DEEP, None))
    if target not in pool:
        return np.full(len(WEIGHTS), MISSED, np.int32)
    ranks = _sweep(sknn[pool], gru[pool], int(pool.searchsorted(target)))
    ranks[0] = rank_of(sknn, target)
    return ranks


@njit(cache=True)
def _sweep(sknn: np.ndarray, gru: np.ndarray, target: int) -> np.ndarray:
    """Only an item that is ahead by one of the two can be so by a blend."""
    rivals, size = np.empty((2, len(gru)), np.float32), 0
    ranks, ties = np.empty(len(WEIGHTS), np.int32), 0
    for item in range(len(gru)):
        rivals[0, size], rivals[1, size] = sknn[item], gru[item]
        size += (sknn[item] > sknn[target]) | (gru[item] >= gru[target] - np.float32(1e-5))
        ties += sknn[item] >= sknn[target]
    for step, weight in enumerate(WEIGHTS):
        rest, count = np.float32(1) - weight, 0
        floor = rest * sknn[target] + weight * gru[target]
        for item in range(size):
            count += rest * rivals[0, item] + weight * rivals[1, item] >= floor
        ranks[step] = count if weight else ties
    return ranks
