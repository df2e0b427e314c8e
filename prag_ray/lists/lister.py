"""Every list: for a session, a basket, a customer or a product. All callers use this one class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from prag_ray.baskets.features import BasketSlates
from prag_ray.baskets.model import BasketModel
from prag_ray.catalogue.shelf import Shelf
from prag_ray.data.events.types import Types
from prag_ray.errors import Untrained, UserError
from prag_ray.learn.scores import Order, Scores, in_order
from prag_ray.learn.sparse import cells, spread
from prag_ray.lists import cutting
from prag_ray.lists.because import Leads, reasons
from prag_ray.lists.choice import Choice, Event
from prag_ray.sessions.candidates import LATEST, STAND_IN, newest
from prag_ray.sessions.config import HISTORY
from prag_ray.sessions.customers import History
from prag_ray.sessions.recommender import Recommender
from prag_ray.sessions.slates import Context, Ranked, Wanted

KINDS, RELATIONS = ("next", "together"), ("similar", "together")
VIEWED = 0.5  # the weight of being viewed together, beside being alike

Rows = list[dict[str, Any]]
Ranking = Callable[[Wanted], Ranked]


@dataclass(frozen=True)
class Trained:
    """What the log has taught. With `personal`, a customer's history counts within a session."""

    sequences: Recommender | None
    baskets: BasketModel | None
    customer: Callable[[str], tuple[History | None, list[str]]]  # and all that they have had
    counts: np.ndarray
    is_orders: bool
    personal: bool


class Lister:
    """Unknown items are ignored. A row has `item`, `score`, any fields, and `because`."""

    def __init__(self, shelf: Shelf, trained: Trained | None, types: Types) -> None:
        self.shelf, self.trained, self.types = shelf, trained, types
        counts = np.zeros(len(shelf.products))
        counts[: shelf.products.logged] = trained.counts if trained else 0
        self._popular = (counts / max(counts.sum(), 1)).astype(np.float32)
        self._order = Order(counts)

    def recommend(
        self, session: Sequence[Event], user: str | None, kind: str, choice: Choice
    ) -> Rows:
        self.check(choice, kind)
        trained = self.trained
        assert trained
        known = [(self.shelf.products.code(item), own) for item, own in session]
        items, types = np.array([k for k in known if k[0] is not None], np.int64).reshape(-1, 2).T
        needed = user and (not len(items) or trained.personal or choice.exclude_seen)
        history, had = trained.customer(user) if user and needed else (None, [])
        seen = np.append(items, self.shelf.products.known(had if choice.exclude_seen else ()))
        context = Context(items[-HISTORY:], types[-HISTORY:], history)
        if len(items) and not trained.personal:
            context = context._replace(history=None)
        left_out = seen if choice.exclude_seen else items[: len(items) * (kind == "together")]
        source, rank = self._ranking(context, kind)
        return self._listed(rank, source, context, choice, left_out)

    def related(self, given: Sequence[str], kind: str, choice: Choice) -> Rows:
        """To the given items as a whole, which are left out. Unknown ones alone give no row."""
        self.check(choice, kind)
        context = Context.of(self.shelf.products.known(given)[-HISTORY:])
        if not len(context.items):
            return []
        source, rank = self._ranking(context, kind)
        return self._listed(rank, source, context, choice, context.items)

    def unknown(self, items: Sequence[str]) -> list[str]:
        return [item for item in dict.fromkeys(items) if self.shelf.products.code(item) is None]

    def require_known(self, items: Sequence[str]) -> None:
        if unknown := self.unknown(items):
            raise UserError(f"--item {unknown[0]}: no product has this id. Look it up in items/.")

    def check(self, choice: Choice, kind: str) -> None:
        """Refuses a kind of list that it has no model for, and a column that it lacks."""
        if kind == "similar" and not (self.shelf.ways or self.trained):
            raise Untrained("No two products have a word or a category in common. Give --items.")
        if kind != "similar" and not self.trained:
            raise Untrained("This model has no recommender. Train it with --events.")
        if (kind == "together" or (kind == "similar" and not self.shelf.ways)) and not self._slates:
            raise Untrained(
                "This model is from before there were baskets. `prag run DIR` adds them."
            )
        self.shelf.filters.passing(choice.where)
        for name in (*choice.fields, *dict(choice.cap)):
            self.shelf.products.column(name)

    @cached_property
    def _slates(self) -> BasketSlates | None:
        baskets = self.trained and self.trained.baskets
        return BasketSlates(baskets.links, self.shelf) if baskets else None

    def _ranking(self, context: Context, kind: str) -> tuple[str, Ranking]:
        """The list's own source, and what scores it."""
        trained, slates = self.trained, self._slates
        if kind == "similar" or not trained:
            return "similar", lambda _: Ranked(self._similar(context.items))
        if len(context.items) and kind == "next" and (model := trained.sequences):
            signals = model.signals(context, self.shelf)
            if len(signals.session):
                return "next", partial(model.rank, signals, context, self.shelf, model.model)
        if slates and trained.baskets and (len(context.items) or context.history):
            source = "together" if len(context.items) else "history"
            return source, partial(trained.baskets.rank, slates, context)
        if slates and trained.personal:
            return "trending", lambda _: Ranked(slates.trending() / slates.trending_total)
        return "trending", lambda _: Ranked(in_order(self._popular, self._order))

    def _similar(self, items: np.ndarray) -> Scores:
        weights = np.full(len(items), 1 / len(items))
        scores = self.shelf.like(items, weights)
        if (viewed := self._viewed) is not None:
            together = spread(viewed, items, weights, len(scores))
            if kinds := self.shelf.ways.get("kinds"):  # across categories, that is no alternative
                together = together * (akin := kinds.to(items, weights)) * akin
            scores = scores + together * VIEWED
        return scores

    @cached_property
    def _viewed(self) -> Any:
        """What is bought together is seldom an alternative, so orders are a last resort."""
        if not (self.trained and self._slates) or (self.trained.is_orders and self.shelf.ways):
            return None
        graphs = self._slates.links.graphs
        return graphs.get("viewed", graphs["cosine"])

    def _listed(
        self, rank: Ranking, source: str, context: Context, choice: Choice, left_out: np.ndarray
    ) -> Rows:
        products, rows, floor = self.shelf.products, [], np.inf
        mask = cutting.allowed(self.shelf, choice, left_out)
        for items, found in cutting.cut(rank, self.shelf, choice, mask, self._order):
            why = reasons(items, found, self._leads(source, context, items))
            fields = products.fields(choice.fields, items.tolist())
            listed = zip(items.tolist(), found.scores[items].tolist(), fields, why, strict=True)
            for item, score, own, (name, led) in listed:
                floor = min(floor, score)
                if name == "trending" != source and not self._popular[item]:
                    name = "similar"  # without an event, only its columns can have placed it
                because = {"source": name, "item": None if led is None else products.ids[led]}
                rows.append({"item": products.ids[item], "score": floor, **own, "because": because})
        return rows

    def _leads(self, source: str, context: Context, items: np.ndarray) -> Leads:
        if source == "trending" or not len(items):
            return {}
        owned = context.history.strongest(LATEST)[0] if context.history else items[:0]
        given = context.items if source == "next" else np.unique(context.items)
        theirs, weights = newest(given if len(given) else owned[::-1])
        weights, leads = weights[:, None] if source == "next" else np.ones(1), {}
        if source == "next" and self.trained and self.trained.sequences:
            leads["next"] = theirs, self.trained.sequences.closeness(theirs, items) * weights
        elif source != "similar" and self._slates:
            graphs = self._slates.links.graphs.values()
            leads["together"] = theirs, np.sum([cells(g, theirs, items) for g in graphs], axis=0)
        alike = self.shelf.between(theirs, items) * (theirs[:, None] != items)
        if source == "similar":
            viewed = 0 if self._viewed is None else VIEWED * cells(self._viewed, theirs, items)
            return {"similar": (theirs, alike + viewed)}
        leads["similar"] = theirs, (alike - STAND_IN) * weights
        had = np.append(context.items, context.history.items if context.history else owned)
        own = {"history": (items, np.diag(np.isin(items, had) * 1.0))}
        return leads | own
