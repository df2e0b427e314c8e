"""All that is known of the products before any click, and the rankers' features from it."""

import numpy as np

from prag_ray.catalogue.filters import Filters
from prag_ray.catalogue.likeness import Opinions, Reviewed, Terms, kinds_of, words_of
from prag_ray.catalogue.products import Products

#: Each way of being alike, with its weight in `Shelf.like`.
LIKENESS = {"words": 1.0, "kinds": 0.05, "opinions": 0.4}
FEATURES = (
    *(f"{way}_{of}" for way in LIKENESS for of in ("mean", "most", "last")),
    *("price", "price_ratio", "rating", "reviews"),
)


class Shelf:
    """What is alike is taken from an `earlier` shelf, if only prices and stock have changed."""

    def __init__(
        self, products: Products, reviewed: Reviewed | None, earlier: "Shelf | None" = None
    ) -> None:
        self.products, self.filters, self.reviewed = products, Filters(products), reviewed
        roles = [products.roles.get(role) for role in ("description", "category", "brand")]
        self._texts = products.table.select(["item", "title", *dict.fromkeys(filter(None, roles))])
        self._terms: tuple[Terms, Terms] = (
            earlier._terms
            if earlier and earlier._texts.equals(self._texts)
            else (words_of(products), kinds_of(products))
        )
        self._opinions = Opinions(products, reviewed)
        every: list[Terms | Opinions] = [*self._terms, self._opinions]
        self.ways = {name: way for name, way in zip(LIKENESS, every, strict=True) if way}
        prices = products.numbers(products.roles.get("price"))
        self._prices = np.log(np.where(prices > 0, prices, np.nan))

    @property
    def offers(self) -> list[str]:
        """What a ranker can learn from it."""
        return [*self.ways, *["price"] * bool(np.isfinite(self._prices).any())]

    def like(self, items: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """How like those items each product is, from about 0 to the weights' sum."""
        total = np.zeros(len(self.products), np.float32)
        scale = sum(LIKENESS[name] for name in self.ways)
        for name, way in self.ways.items():
            total += way.to(items, weights * LIKENESS[name] / scale)
        return total

    def between(self, items: np.ndarray, others: np.ndarray) -> np.ndarray:
        total = np.zeros((len(items), len(others)), np.float32)
        for name, way in self.ways.items():
            total += LIKENESS[name] * way.between(items, others)
        return total

    def features(
        self, items: np.ndarray, context: np.ndarray, weights: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Of `items`, beside a `context` that starts with its newest. Those left out are 0."""
        found = {"rating": self._opinions.ratings[items], "reviews": self._opinions.counts[items]}
        for name, way in self.ways.items():
            cosines = way.between(context, items) * (context[:, None] != items)
            found |= {f"{name}_mean": weights @ cosines, f"{name}_most": cosines.max(0)}
            found[f"{name}_last"] = cosines[0]
        if np.isfinite(theirs := self._prices[context]).any():
            found["price"] = np.nan_to_num(self._prices[items], nan=-9)
            found["price_ratio"] = np.nan_to_num(self._prices[items] - np.nanmean(theirs), nan=-9)
        return found
