"""The items that the ranker is asked about: each source's best, and the session's own."""

from typing import NamedTuple

import numpy as np

from prag_ray.sessions.ranking import best
from prag_ray.sessions.signals import Signals
from prag_ray.sessions.transitions import Transitions, spread

#: Candidates from each source, which is a scorer or the walk.
TAKEN = {"gru4rec": 40, "wknn": 30, "sknn": 20, "walk": 30}
LATEST = 20  # of the session's own events, which are candidates too
DECAY = 0.75  # of an event's weight, for each later one
STONES = 30  # items from which a walk takes its second step


class Candidates(NamedTuple):
    items: np.ndarray  # sorted
    scores: dict[str, np.ndarray]  # of those items, by source
    latest: np.ndarray  # the session's events, from the newest
    weights: np.ndarray  # of those events
    near: np.ndarray  # of the items, after a walk's first step
    further: np.ndarray  # and after its second


def candidates(signals: Signals, graph: Transitions, order: np.ndarray) -> Candidates:
    latest = signals.session[::-1][:LATEST].copy()
    weights = DECAY ** np.arange(len(latest))
    weights /= weights.sum()
    near = spread(graph.near, latest, weights * graph.inverse_degree[latest])
    stones = best(near, order, STONES)
    further = spread(graph.near, stones, near[stones] * graph.inverse_degree[stones])
    sources = {name: near + further if name == "walk" else signals[name] for name in TAKEN}
    found = [best(sources[name], order, count) for name, count in TAKEN.items()]
    items = np.unique(np.concatenate([latest, *found]))
    scores = {name: source[items] for name, source in sources.items()}
    return Candidates(items, scores, latest, weights, near[items], further[items])
