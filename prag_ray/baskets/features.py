"""The candidates for a basket or for a customer, and what the rankers know about each."""

from typing import Any

import numpy as np

from prag_ray.baskets.links import GRAPHS, OF_ITEMS, Links
from prag_ray.baskets.neighbours import Neighbours
from prag_ray.catalogue import shelf as catalogue
from prag_ray.catalogue.shelf import Shelf
from prag_ray.learn.scores import Order, Scores, among, best, in_order
from prag_ray.learn.sparse import cells, spread
from prag_ray.sessions import customers
from prag_ray.sessions.slates import Context, Slate, Wanted, as_rows, gathered, of_sources

#: Candidates from each source. `echo` is likeness to the best of `ease`, `fresh` the likeness of
#: products without sales, and `taste` is `ease` over the customer's history.
TAKEN = {
    **{"ease": 50, "lately": 40, "cosine": 25, "viewed": 25, "like": 30, "echo": 10},
    **{"near": 40, "twin": 25, "fresh": 10, "trending": 15, "taste": 15},
}
LATEST = 30  # of a basket's items that are compared with each candidate
OWNED, ECHOES = 100, 10

FEATURES = (
    *(f"{source}{kind}" for source in TAKEN for kind in ("", "_rank", "_share")),
    *(f"{graph}_{kind}" for graph in GRAPHS for kind in ("most", "links")),
    *(name for name in OF_ITEMS if name != "trending"),
    *catalogue.FEATURES,
    *customers.FEATURES,
    "is_new",
    *(
        "size",
        "ease_top",
        "like_top",
        "twin_top",
        "near_by_sales",
        "their_sales",
        "their_company",
        "their_new",
    ),
)


class BasketSlates:
    """Without a basket, the customer's history stands for one."""

    def __init__(self, links: Links, shelf: Shelf) -> None:
        self.links, self.shelf, size = links, shelf, len(shelf.products)
        self._neighbours = Neighbours(links.baskets)
        sales, trending = (
            np.pad(links.of_items[:, OF_ITEMS.index(name)], (0, size - len(links.of_items)))
            for name in ("sales", "trending")
        )
        self._new, self._trending, self.order = sales == 0, trending, Order(trending)
        self.trending_total = trending.sum()

    def trending(self) -> Scores:
        return in_order(self._trending, self.order)

    def query(self, context: Context) -> tuple[np.ndarray, np.ndarray]:
        """A basket's items by code, or a history's from the heaviest. The weights add up to 1."""
        if not len(context.items) and context.history:
            return context.history.strongest(OWNED)
        items = np.unique(context.items)
        return items, np.full(len(items), 1 / len(items))

    def sources(self, context: Context) -> dict[str, Scores]:
        (items, weights), graphs, size = self.query(context), self.links.graphs, len(self.order)
        found = {name: spread(graph, items, weights, size) for name, graph in graphs.items()}
        found |= self._neighbours.scores(items, weights, size)
        found["trending"] = self.trending()
        if self.shelf.ways:
            found["like"] = self.shelf.like(items, weights)
            leaders = best(found["ease"], self.order, ECHOES)
            found["echo"] = self.shelf.like(leaders, found["ease"][leaders].clip(0))
            found["fresh"] = among(found["like"] + found["echo"], self._new, 0)
        if context.history and len(context.items):
            found["taste"] = spread(graphs["ease"], *context.history.strongest(OWNED), size)
        for scores in found.values():
            scores[context.items] = -np.inf
        return found

    def of(
        self, context: Context, sources: dict[str, Scores], wanted: Wanted | None = None
    ) -> Slate:
        """A basket's own items are no candidates."""
        history, (theirs, weights) = context.history, self.query(context)
        owned = (
            history.strongest(LATEST if len(context.items) else OWNED)[0] if history else theirs[:0]
        )
        taken = {source: count for source, count in TAKEN.items() if source in sources}
        items = np.setdiff1d(gathered(sources, taken, self.order, owned, wanted), context.items)
        if not len(items):
            return Slate(items, as_rows({}, FEATURES, 0))
        columns: dict[str, Any] = of_sources({name: s[items] for name, s in sources.items()})
        columns |= zip(OF_ITEMS, self._of_items(items).T, strict=True)
        for name, graph in self.links.graphs.items():
            links = cells(graph, theirs[:LATEST], items)
            columns[f"{name}_most"], columns[f"{name}_links"] = links.max(0), (links > 0).mean(0)
        columns |= self.shelf.features(items, theirs[:LATEST], weights[:LATEST])
        columns |= history.features(items) if history else {}
        mean = dict(zip(OF_ITEMS, weights @ self._of_items(theirs), strict=True))
        columns |= {"their_sales": mean["sales"], "their_company": mean["company"]}
        columns["near_by_sales"] = columns["near_share"] / np.sqrt(columns["sales"] + 5)
        columns["is_new"] = self._new[items]
        columns |= {"size": len(theirs), "their_new": weights @ self._new[theirs]}
        return Slate(items, as_rows(columns, FEATURES, len(items)))

    def _of_items(self, items: np.ndarray) -> np.ndarray:
        """All 0 for a product without sales."""
        return self.links.of_items.take(items, 0, mode="clip") * ~self._new[items, None]
