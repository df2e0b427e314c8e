"""From a session to a score for each product, by any of the next-item models."""

import numpy as np

from prag_ray.catalogue.shelf import Shelf
from prag_ray.learn.scores import Scores, best, padded
from prag_ray.learn.sparse import cells
from prag_ray.sessions.blends import WEIGHTS, Blends, mix
from prag_ray.sessions.candidates import trained
from prag_ray.sessions.config import HISTORY, MODELS
from prag_ray.sessions.features import Slates
from prag_ray.sessions.ranker import Ranker
from prag_ray.sessions.signals import Scorers, Signals
from prag_ray.sessions.slates import Context, Ranked, Wanted, ranked

LENDERS = 20  # of a list's best items, from which a new product may borrow its place


class Recommender:
    """`model` serves. If it `welcomes` new products, they get places by what they are like."""

    def __init__(
        self,
        scorers: Scorers,
        slates: Slates,
        blends: Blends,
        ranker: Ranker | None,
        model: str,
        welcomes: bool,
    ) -> None:
        self.scorers, self.slates, self.blends, self.model = scorers, slates, blends, model
        self.models = [name for name in MODELS if ranker or name != "ranker"]
        self._ranker, self.welcomes = ranker, welcomes

    def signals(self, context: Context, shelf: Shelf) -> Signals:
        """Its session is empty if the models know none of the items."""
        basis, items = self.scorers.basis, context.items[-HISTORY:]
        if self.welcomes:
            return Signals(self.scorers, trained(Context.of(items), shelf, basis))
        return Signals(self.scorers, context.items[context.items < len(basis.counts)])

    def rank(
        self,
        signals: Signals,
        context: Context,
        shelf: Shelf,
        model: str,
        wanted: Wanted | None = None,
    ) -> Ranked:
        size = len(shelf.products)
        if model == "ranker" and self._ranker:
            slate = self.slates.of(signals, context, shelf, wanted)
            return ranked(self._ranker, slate, padded(signals["gru4rec"], size), wanted)
        if model in self.scorers.each:
            scores = signals[model]
        else:
            weight = WEIGHTS[self.blends.step(model, np.array(signals.z))]
            scores = mix(*signals.scaled, weight)
        lends = self.welcomes and model == self.model and shelf.ways and len(signals.session)
        return Ranked(self._lent(scores, shelf) if lends else padded(scores, size))

    def closeness(self, session: np.ndarray, items: np.ndarray) -> np.ndarray:
        """How strongly each event leads to each item: by steps in the log, or else by GRU4Rec."""
        slates, last = self.slates, len(self.scorers.basis.counts) - 1
        own, others = np.minimum(session, last), np.minimum(items, last)
        steps = cells(slates.graph.near, session, items) * slates.graph.inverse_degree[own, None]
        cosines = np.maximum(slates.directions(own) @ slates.directions(others).T, 0)
        logged = (session[:, None] <= last) & (items <= last) & (session[:, None] != items)
        return (steps + 1e-3 * cosines) * logged

    def _lent(self, logged: Scores, shelf: Shelf) -> Scores:
        """A new product that is half like the item in nth place gets about the 4nth."""
        basis, size = self.scorers.basis, len(shelf.products)
        if (scores := padded(logged, size)) is logged:
            return scores
        top, beyond = best(logged, basis.order, 10 * LENDERS), np.ones(size, bool)
        beyond[: len(logged)] = False
        likeness = shelf.like(top[:LENDERS], 1 / np.arange(1, len(top[:LENDERS]) + 1))
        new = best(likeness, basis.range(size).order, LENDERS, beyond)
        cosines = np.maximum(shelf.between(top[:LENDERS], new), 1e-3)
        places = (np.arange(1, len(cosines) + 1)[:, None] / cosines**2).min(0)
        lent = np.interp(places, np.arange(len(top)) + 0.5, scores[top], right=-np.inf)
        scores[new] = np.maximum(scores[new], lent)
        return scores
