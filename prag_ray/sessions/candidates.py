"""The items that the ranker is asked about: each source's best, and the session's own."""

from typing import NamedTuple

import numpy as np

from prag_ray.catalogue.shelf import Shelf
from prag_ray.learn.scores import Order, Scores, best
from prag_ray.learn.sparse import spread
from prag_ray.sessions.scorers.scorer import Basis
from prag_ray.sessions.signals import Signals
from prag_ray.sessions.slates import Context
from prag_ray.sessions.transitions import Transitions

#: Candidates from each source. A ranker that knows no `affinity` has the first four only.
FIRST_TAKEN = {"gru4rec": 40, "wknn": 30, "sknn": 20, "walk": 30}
TAKEN = FIRST_TAKEN | {"affinity": 50, "like": 15, "fresh": 10}
LATEST = 20  # of the session's own events, which are candidates too
DECAY = 0.75  # of an event's weight, for each later one
STONES = 30  # items from which a walk takes its second step
STAND_IN = 0.15  # the least likeness of an item that stands in for a new one


class Walk(NamedTuple):
    latest: np.ndarray  # the session's events, from the newest
    weights: np.ndarray  # of those events
    near: Scores  # of every item, after a walk's first step
    further: Scores  # and after its second


def newest(items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The latest events from the newest, and weights that add up to 1."""
    latest = items[::-1][:LATEST].copy()
    weights = DECAY ** np.arange(len(latest))
    return latest, weights / weights.sum()


def walk(session: np.ndarray, graph: Transitions, order: Order) -> Walk:
    latest, weights = newest(session)
    near = spread(graph.near, latest, weights * graph.inverse_degree[latest])
    stones = best(near, order, STONES)
    further = spread(graph.near, stones, near[stones] * graph.inverse_degree[stones])
    return Walk(latest, weights, near, further)


def first_sources(signals: Signals, steps: Walk) -> dict[str, Scores]:
    return {n: steps.near + steps.further if n == "walk" else signals[n] for n in FIRST_TAKEN}


def trained(context: Context, shelf: Shelf, basis: Basis) -> np.ndarray:
    """The session over the items with events. A new item's nearest stands in for it, if any."""
    items, (order, seen, _) = context.items.copy(), basis.range(len(shelf.products))
    new = ~seen[items]
    for place in np.flatnonzero(new)[-LATEST:] if shelf.ways else ():
        likeness = shelf.like(items[place : place + 1], np.ones(1))
        nearest = best(likeness, order, 1, seen)
        if (likeness[nearest] >= STAND_IN).any():
            items[place], new[place] = nearest[0], False
    return items[~new]
