"""Finds products by the words of their titles, ids, categories and brands."""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.catalogue.shelf import Shelf
from prag_ray.data.storage.tables import text_of
from prag_ray.evidence.stems import stem
from prag_ray.lists.choice import Choice
from prag_ray.serve.guard import callers_mistakes

ROLES = ("category", "brand", "price", "stock")
CATEGORIES = 100


class Search:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf, self._products = shelf, shelf.products

    @callers_mistakes()
    def find(
        self, query: str, limit: int, where: Sequence[str], fields: Sequence[str]
    ) -> dict[str, Any]:
        """An exact id, then those with each word in title or id, then the rest. Short ones lead."""
        choice, products = Choice.of(where=where, fields=fields), self._products
        words = _folded(pa.array(query.split(), pa.string())).to_pylist()
        names, others = self._texts
        literal = self._having(words, lambda word: pc.match_substring(names, word))
        loose = self._having(
            list(map(_root, words)),
            lambda root: pc.or_(pc.match_substring(names, root), pc.match_substring(others, root)),
        )
        closeness = literal.astype(int) + loose
        closeness[np.asarray(pc.equal(products.table["item"], query.strip()))] = 3
        if choice.where:
            closeness *= self._shelf.filters.passing(choice.where)
        found = self._shortest[closeness[self._shortest] > 0]
        top = found[np.argsort(-closeness[found], kind="stable")[:limit]].tolist()
        rows = zip(top, products.fields(["title", *choice.fields], top), strict=True)
        return {"items": [{"item": products.ids[n], **own} for n, own in rows], "total": len(found)}

    @cached_property
    def catalogue(self) -> dict[str, Any]:
        products, common = self._products, []
        if column := products.roles.get("category"):
            counts = pc.value_counts(text_of(products.table[column]))
            order = pc.array_sort_indices(counts.field("counts"), "descending")
            common = counts.field("values").take(order[:CATEGORIES]).to_pylist()
        return {
            "products": len(products),
            "roles": [role for role in ROLES if role in products.roles],
            "categories": sorted(filter(None, common), key=str.casefold),
        }

    def _having(self, words: list[str], matches: Callable[[str], pa.Array]) -> np.ndarray:
        every = np.ones(len(self._products), bool)
        return reduce(np.logical_and, (np.asarray(matches(word)) for word in words), every)

    @cached_property
    def _shortest(self) -> np.ndarray:
        table = self._products.table
        return pc.sort_indices(
            pc.utf8_length(pc.coalesce(table["title"], table["item"]))
        ).to_numpy()

    @cached_property
    def _texts(self) -> list[pa.Array]:
        table, roles = self._products.table, self._products.roles
        others = [roles[role] for role in ROLES[:2] if role in roles] or ["item"]
        space = pa.scalar(" ", pa.large_string())
        return [
            _folded(pc.binary_join_element_wise(*(text_of(table[n]) for n in names), space))
            for names in (["title", "item"], others)
        ]


def _root(word: str) -> str:
    """What "batteries" and "battery" share."""
    root = stem(word).removesuffix("i")
    return root if len(root) >= 3 and word.startswith(root) else word


def _folded(texts: pa.Array) -> pa.Array:
    """Without case or accents."""
    return pc.utf8_lower(pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKD"), r"\pM", ""))
