"""The lister and its shelf as they are stored: small enough to send, and loaded on arrival."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from prag_ray.baskets.model import BasketModel
from prag_ray.catalogue.likeness import Reviewed
from prag_ray.catalogue.products import Products
from prag_ray.catalogue.shelf import Shelf
from prag_ray.data.events.sessions import EventLog
from prag_ray.data.events.types import Types
from prag_ray.data.items.catalogue import Catalogue
from prag_ray.data.reviews.erasure import Erased
from prag_ray.data.splits import TRAIN, VALID
from prag_ray.data.storage.location import Location
from prag_ray.encode.embeddings import Embeddings
from prag_ray.errors import UserError
from prag_ray.learn.index import IN_MEMORY, Index
from prag_ray.lists.lister import Lister, Trained
from prag_ray.sessions.customers import Customers, History
from prag_ray.workspace.recommender import StoredRecommender, index_of
from prag_ray.workspace.snapshot import Snapshot

GLANCE = 20_000  # products


@dataclass(frozen=True)
class StoredShelf:
    catalogue: Location
    log: EventLog | None
    reviews: Embeddings | None
    counted: bool  # not where the reviews are the log, whose future their counts would tell
    index: Index

    @classmethod
    def of(cls, snapshot: Snapshot, explainer: Snapshot | None = None) -> "StoredShelf":
        explainer = explainer or snapshot
        return cls(
            snapshot.range,
            snapshot.log if "events" in snapshot.stages else None,
            explainer.embeddings if "embed" in explainer.stages else None,
            not snapshot.settings.events.from_reviews,
            index_of(snapshot),
        )

    def load(self, earlier: Shelf | None = None) -> Shelf:
        products = Products(
            Catalogue.load(self.catalogue), self.log.items.array if self.log else ()
        )
        if earlier:  # whose files a later run may have cleared away
            return Shelf(products, earlier.reviewed, earlier, self.index)
        return Shelf(products, self._reviewed(), None, self.index)

    def glance(self) -> Shelf:
        """Of a sample of the products, which is enough to tell what it offers."""
        whole = Catalogue.load(self.catalogue)
        rows = np.arange(0, len(whole.table), len(whole.table) // GLANCE + 1)
        some = whole._replace(table=whole.table.take(rows), listed=None)
        return Shelf(Products(some), self._reviewed(), None, IN_MEMORY)

    def _reviewed(self) -> Reviewed | None:
        if not self.reviews:
            return None
        corpus = self.reviews.corpus
        counts, (low, high) = np.bincount(corpus.item, corpus.evidence), corpus.scale
        totals = np.bincount(
            corpus.item, corpus.evidence * (corpus.rating - low) / (high - low or 1)
        )
        ratings = (totals + 2 * totals.sum() / counts.sum()) / (counts + 2)
        vectors = self.reviews.items("evidence")
        return Reviewed(list(corpus.items), counts * self.counted, ratings, vectors)


@dataclass(frozen=True)
class StoredLister:
    """`snapshot` is the recommender, or else the explainer, whose products can only be alike."""

    snapshot: Snapshot
    shelf: StoredShelf

    @classmethod
    def of(cls, models: Mapping[str, Snapshot]) -> "StoredLister":
        explainer = models.get("explainer")
        snapshot = models.get("recommender") or models["explainer"]
        return cls(snapshot, StoredShelf.of(snapshot, explainer))

    @property
    def has_log(self) -> bool:
        return "events" in self.snapshot.stages

    def load(self, earlier: Lister | None = None) -> Lister:
        """`earlier` has the same models, and another catalogue."""
        trained = earlier.trained if earlier else self._trained()
        shelf = self.shelf.load(earlier.shelf if earlier else None)
        pa.default_memory_pool().release_unused()  # which a replica would keep for good
        return Lister(shelf, trained, Types(self.snapshot.settings.events))

    def customers(self) -> list[str]:
        """Those with a history."""
        log, erased = self.snapshot.log, self._erased()
        if not (log.has_users and "baskets" in self.snapshot.stages):
            raise UserError(
                "This model knows no customers. Give events with a column of users, as in "
                "`prag run DIR --events FILE`."
            )
        return [user for user in log.users if not erased.has_user(user)]

    def _erased(self) -> Erased:
        return Erased(self.snapshot.folder("erased") if "erased" in self.snapshot.stages else None)

    def _trained(self) -> Trained | None:
        if not self.has_log:
            return None
        snapshot, erased = self.snapshot, self._erased()
        log, stages, model = snapshot.log, snapshot.stages, snapshot.settings.sessions.model
        by_orders = log.is_orders and model == "auto"
        if not by_orders and "ranker" not in stages:
            raise UserError(f"sessions.model={model}: it was not trained. Set it in `prag run`.")
        customers = Customers(log.sessions(TRAIN, VALID), index := index_of(snapshot))
        users, had = (log.users, log.had()) if log.has_users else (None, [])

        def customer(user: str) -> tuple[History | None, list[str]]:
            if not users or erased.has_user(user) or (code := int(users.codes([user])[0])) < 0:
                return None, []
            return customers.history(code), had[code].as_py()

        novelty = snapshot.settings.sessions.novelty
        return Trained(
            None if by_orders else StoredRecommender.of(snapshot).load(),
            BasketModel.load(snapshot.folder("baskets"), novelty) if "baskets" in stages else None,
            customer,
            index.get("counts", lambda: {"counts": log.counts(TRAIN, VALID)})["counts"],
            log.is_orders,
            snapshot.settings.ranker.history,
        )
