"""All that is known of the products before any click, and the rankers' features from it."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.catalogue.filters import Filters
from prag_ray.catalogue.likeness import Opinions, Reviewed, Terms, kinds_of, words_of
from prag_ray.catalogue.products import Products
from prag_ray.data.storage.hashes import of_bytes
from prag_ray.data.storage.tables import text_of
from prag_ray.learn.index import IN_MEMORY, Index
from prag_ray.learn.scores import Scores, given

#: Each way of being alike, with its weight in `Shelf.like`.
LIKENESS = {"words": 1.0, "kinds": 0.05, "opinions": 0.4}
FEATURES = (
    *(f"{way}_{of}" for way in LIKENESS for of in ("mean", "most", "last")),
    *("price", "price_ratio", "rating", "reviews"),
)


class Shelf:
    """What is alike is taken from an `earlier` shelf or from the `index`, if only prices and stock
    have changed since.
    """

    def __init__(
        self,
        products: Products,
        reviewed: Reviewed | None,
        earlier: "Shelf | None" = None,
        index: Index = IN_MEMORY,
    ) -> None:
        self.products, self.filters, self.reviewed = products, Filters(products), reviewed
        self._texts = texts = _hash_of_texts(products)
        self._terms: tuple[Terms, Terms] = (
            earlier._terms
            if earlier and earlier._texts == texts
            else (
                Terms(partial(words_of, products), index, f"words-{texts}"),
                Terms(partial(kinds_of, products), index, f"kinds-{texts}"),
            )
        )
        self._opinions = Opinions(products, reviewed, index)
        every: list[Terms | Opinions] = [*self._terms, self._opinions]
        self.ways = {name: way for name, way in zip(LIKENESS, every, strict=True) if way}
        prices = products.numbers(products.roles.get("price"))
        self._prices = np.log(np.where(prices > 0, prices, np.nan))

    @property
    def offers(self) -> list[str]:
        """What a ranker can learn from it."""
        return [*self.ways, *["price"] * bool(np.isfinite(self._prices).any())]

    def like(self, items: np.ndarray, weights: np.ndarray) -> Scores:
        """How like those items each product is, from about 0 to the weights' sum."""
        total = given(items[:0], np.zeros(0, np.float32), len(self.products))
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


def _hash_of_texts(products: Products) -> str:
    roles = (products.roles.get(role) for role in ("description", "category", "brand"))
    parts = []
    for column in ("item", "title", *roles):
        texts = (
            text_of(products.table[column]).combine_chunks()
            if column
            else pa.array([""], pa.large_string())
        )
        whole = pa.LargeListArray.from_arrays([0, len(texts)], texts)
        parts += [pc.binary_join(whole, pa.scalar("\0", pa.large_string()))[0].as_buffer(), b"\1"]
    return of_bytes(*parts)
