"""How likely an item is to be shown, estimated from its popularity (the paper's eq. 3)."""

import warnings

import numpy as np

from prag_ray.data.events.sessions import Sessions
from prag_ray.learn.index import IN_MEMORY, Index

USUAL_GAMMA = 2.5  # for a log too small to fit


def fit_gamma(counts: np.ndarray) -> float:
    """The exponent of a power law fitted to the items' counts."""
    import powerlaw

    if len(np.unique(counts[counts > 0])) < 10:
        return USUAL_GAMMA
    with warnings.catch_warnings(action="ignore"):
        gamma = powerlaw.Fit(counts[counts > 0], discrete=True, verbose=0).power_law.alpha
    return float(gamma) if np.isfinite(gamma) else USUAL_GAMMA


def item_propensity(counts: np.ndarray, gamma: float) -> np.ndarray:
    return np.maximum(counts, 1) ** ((gamma + 1) / 2)


class Propensity:
    """An action's propensity is the mean over its history."""

    def __init__(
        self, log: Sessions, counts: np.ndarray, gamma: float, index: Index = IN_MEMORY
    ) -> None:
        self.items = item_propensity(counts, gamma)
        self._mean, self._spread = index.get("propensity", lambda: self._actions(log))["moments"]

    def _actions(self, log: Sessions) -> dict[str, np.ndarray]:
        targets, sums = log.targets(), np.append(0, np.cumsum(self.items[log.items]))
        starts = log.starts[log.owners()[targets]]
        actions = np.log(np.maximum((sums[targets] - sums[starts]) / (targets - starts), 1))
        return {"moments": np.array([actions.mean(), actions.std() or 1.0])}

    def of_history(self, session: np.ndarray) -> float:
        """Its logarithm, in standard deviations from the training actions' mean (eq. 5)."""
        return float((np.log(self.items[session].mean()) - self._mean) / self._spread)
