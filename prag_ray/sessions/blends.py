"""Blends of SKNN and GRU4Rec, with GRU4Rec's weight set by the history's propensity z.

Weights are rounded to `WEIGHTS`. So one table of each target's rank at each weight tunes and
scores every blend, exactly as it is served.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numba import njit
from scipy.special import expit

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


@njit(cache=True)
def mix(sknn: np.ndarray, gru: np.ndarray, weight: np.float32) -> np.ndarray:
    return (np.float32(1) - weight) * sknn + weight * gru


@njit(cache=True)
def sweep_ranks(sknn: np.ndarray, gru: np.ndarray, target: int) -> np.ndarray:
    """The target's rank at each weight, after every item that it ties with."""
    ranks = np.empty(len(WEIGHTS), np.int32)
    for step, weight in enumerate(WEIGHTS):
        scores = mix(sknn, gru, weight)
        floor, count = scores[target], 0
        for item in range(len(scores)):
            count += scores[item] >= floor
        ranks[step] = count
    return ranks
