"""The products under their codes, with their columns."""

import ast
import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.catalogue.names import Names
from prag_ray.data.cells.identities import canonical
from prag_ray.data.conditions import amount, comparable
from prag_ray.data.items.catalogue import Catalogue
from prag_ray.data.read.columns import named, plain
from prag_ray.data.storage.tables import text_of
from prag_ray.errors import UserError

_NESTING = re.compile(r"\s*[>»›]\s*|\s+/\s+")


class Products:
    """The `logged` items keep their codes, and the catalogue's others follow them."""

    def __init__(self, catalogue: Catalogue, logged: Sequence[str] | pa.Array = ()) -> None:
        whole = catalogue.with_items(logged)
        self.table, self.roles, self._parents = whole.table, whole.roles, whole.parents
        self.ids, self.logged = Names(self.table["item"].combine_chunks()), len(logged)
        #: None where every product can be bought.
        self.available: np.ndarray | None = None
        if catalogue.listed is not None:
            listed = catalogue.table["item"][: catalogue.listed]
            self.available = np.asarray(pc.is_in(self.table["item"], listed))

    def __len__(self) -> int:
        return len(self.ids)

    def code(self, item: str) -> int | None:
        if (code := self.ids.code(item)) is None:
            item = canonical(item)
            code = self.ids.code(self._parents.get(item, item))
        return code

    def known(self, items: Iterable[str]) -> np.ndarray:
        return np.array([code for code in map(self.code, items) if code is not None], np.int64)

    def column(self, name: str) -> str:
        """By its own name, or by its role."""
        role = "stock" if plain(name) == "instock" else plain(name)
        if found := named(self.table.column_names, [name]) or self.roles.get(role):
            return found
        raise UserError(
            f"The catalogue has no column '{name[:100]}', only "
            f"{', '.join(self.table.column_names)[:300]}. Name one of those, or give a catalogue "
            "that has it with `prag update DIR --items FILE`."
        )

    def texts(self, column: str | None) -> list[str]:
        return text_of(self.table[column]).to_pylist() if column else [""] * len(self)

    def fields(self, names: Sequence[str], codes: Sequence[int]) -> list[dict[str, Any]]:
        columns = {name: self.table[self.column(name)] for name in names}
        return [{name: cells[code].as_py() for name, cells in columns.items()} for code in codes]

    def numbers(self, column: str | None) -> np.ndarray:
        """NaN where a cell has none."""
        if column and pa.types.is_floating(self.table[column].type):
            return self.table[column].to_numpy()
        texts = self.texts(column)
        read = {text: amount(text) for text in set(texts)}
        return np.array([read[text] for text in texts], float)

    @cached_property
    def categories(self) -> list[list[str]]:
        texts = self.texts(self.roles.get("category"))
        read = {text: labels(text) for text in set(texts)}
        return [read[text] for text in texts]


def labels(cell: str) -> list[str]:
    """Each category that a cell names, alone and with those above it. The first is the finest."""
    paths = [_NESTING.split(path) for path in re.split(r"[|;\n]", cell)]
    if "," in cell:  # which may part two, or be in a name
        paths += [_NESTING.split(path) for path in re.split(r"[|;\n,]", cell)]
    if cell.startswith("["):
        with suppress(
            ValueError, SyntaxError, RecursionError, TypeError
        ):  # JSON, or as pandas prints it
            listed = (
                json.loads(cell)
                if '"' in cell[:3]
                else ast.literal_eval(cell.replace("' '", "', '"))
            )
            paths = [p if isinstance(p, list) else _NESTING.split(str(p)) for p in listed]
    found = []
    for path in paths:
        names = [name for node in path if (name := comparable(str(node)))]
        found += [" > ".join(names[:depth]) for depth in range(len(names), 1, -1)] + names[::-1]
    return list(dict.fromkeys(found))
