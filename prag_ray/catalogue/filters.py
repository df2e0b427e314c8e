"""Which products meet a condition. A column is read once, so that any condition on it is quick."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from prag_ray.catalogue.products import Products, labels
from prag_ray.data.conditions import ORDERS, Condition, amount, comparable
from prag_ray.data.items.catalogue import is_in_stock
from prag_ray.data.read.columns import plain
from prag_ray.data.storage.tables import text_of

LISTS = ("tags", "categories", "genres", "collections")  # columns whose cells hold several values


class Filters:
    def __init__(self, products: Products) -> None:
        self._products, self._numbers = products, cache(products.numbers)
        self._index, self.groups = cache(self._read), cache(self._groups)
        self._meeting = lru_cache(maxsize=256)(self._met)

    def passing(self, where: Sequence[str]) -> np.ndarray | None:
        """A mask, not to be changed, or None for all. An unavailable product never passes."""
        masks = [m for m in (*map(self._meeting, where), self._products.available) if m is not None]
        return np.logical_and.reduce(masks) if len(masks) > 1 else next(iter(masks), None)

    def _met(self, text: str) -> np.ndarray:
        condition, products = Condition.parse(text), self._products
        column, limit = products.column(condition.column), amount(condition.value)
        if condition.is_of_dates:
            return condition.holds(text_of(products.table[column]).combine_chunks())
        if condition.sign in ORDERS and limit is not None:
            return ORDERS[condition.sign](self._numbers(column), limit)
        wanted, met = condition.alternatives, np.zeros(len(products), bool)
        if self._is_list(column):
            wanted |= {label for value in wanted if "|" not in value for label in labels(value)[:1]}
        is_stock = column == products.roles.get("stock") and wanted <= {"true", "false"}
        is_stock &= limit is None or plain(condition.column) == "instock"
        index = self._index(column, is_stock)
        for value in wanted & index.keys():
            met[index[value]] = True
        if column == products.roles.get("price") and limit is not None:
            met |= self._numbers(column) == limit
        return met if condition.sign == "=" else ~met

    def _is_list(self, column: str) -> bool:
        return column == self._products.roles.get("category") or plain(column) in LISTS

    def _values(self, column: str, cell: str) -> list[str]:
        several = self._is_list(column) or cell.startswith("[")
        return (labels(cell) if several else []) or [comparable(cell)]

    def _read(self, column: str, is_stock: bool) -> dict[str, np.ndarray]:
        """The products that have each value."""
        having, index = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
        for code, cell in enumerate(self._products.texts(column)):
            having[cell].append(code)
        for cell, codes in having.items():
            for value in (
                [str(is_in_stock(cell)).lower()] if is_stock else self._values(column, cell)
            ):
                index[value] += codes
        return {value: np.array(codes) for value, codes in index.items()}

    def _groups(self, name: str) -> np.ndarray:
        """A number for each product's value, or for its finest category. −1 where it has none."""
        column, numbers = self._products.column(name), {"": -1}
        cells = self._products.texts(column)
        of = {
            c: numbers.setdefault(self._values(column, c)[0], len(numbers))
            for c in dict.fromkeys(cells)
        }
        return np.array([of[cell] for cell in cells])
