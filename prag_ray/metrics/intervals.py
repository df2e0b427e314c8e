"""Bootstrap intervals."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike


def mean_interval(values: ArrayLike, groups: ArrayLike, seed: int) -> tuple[float, float, float]:
    """The mean with its 95% interval. Whole groups are resampled, such as users or sessions."""
    values, codes = np.asarray(values, float), np.unique(groups, return_inverse=True)[1]
    sums, sizes, rng = np.bincount(codes, values), np.bincount(codes), np.random.default_rng(seed)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(1000))
    low, high = np.quantile([sums[d].sum() / sizes[d].sum() for d in draws], [0.025, 0.975])
    return float(values.mean()), float(low), float(high)


def bounded(name: str, interval: Sequence[float]) -> dict[str, float]:
    """A value and its bounds, under the keys that the metrics use."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))
