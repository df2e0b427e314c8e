"""How each type of event is taken: as a view, a cart or a purchase, or as no interest at all."""

import re
import shlex
from collections import Counter

import pyarrow as pa

from prag_ray.data.cells.identities import mapped
from prag_ray.data.conditions import comparable
from prag_ray.data.config import EventsConfig
from prag_ray.data.read.columns import VOCABULARY
from prag_ray.data.storage.tables import counted

IGNORE, UNKNOWN = "ignore", "unknown"
MAX_TYPES = 100  # a column with more holds something else
BLANK = "(blank)"

_PATTERNS = [(kind, re.compile(pattern)) for kind, pattern in VOCABULARY["types"]]


def usual_kind(name: str) -> str:
    words = " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    return next((kind for kind, pattern in _PATTERNS if pattern.search(words)), UNKNOWN)


class Types:
    """An unknown type is a view. Once `events.types` names any, it is left out instead."""

    def __init__(self, config: EventsConfig) -> None:
        pairs = (pair.rpartition("=") for pair in config.types)
        self._own = {comparable(name): kind for name, _, kind in pairs}
        self.found = Counter[str]()

    def kind(self, name: str) -> str:
        kind = self._own.get(comparable(name or BLANK)) or usual_kind(name)
        return kind if kind != UNKNOWN else IGNORE if self._own else "view"

    def is_known(self, name: str) -> bool:
        return comparable(name or BLANK) in self._own or usual_kind(name) != UNKNOWN

    def count(self, names: pa.Array) -> None:
        self.found.update(counted(names))

    def kinds(self, names: pa.Array) -> pa.Array:
        return mapped(names, self.kind)

    @property
    def taken(self) -> list[tuple[str, int, str]]:
        """Each type, its rows and its kind, from the commonest."""
        return [(n or BLANK, rows, self.kind(n)) for n, rows in self.found.most_common(MAX_TYPES)]

    @property
    def warnings(self) -> list[str]:
        unknown = [name or BLANK for name, _ in self.found.most_common() if not self.is_known(name)]
        if self._own or not unknown:
            return []
        setting = shlex.quote(f"events.types={unknown[0]}=view")
        return [
            f"unknown types are taken as views: {', '.join(unknown[:10])[:300]}. Say what they "
            f"are, as in --set {setting}, with commas between them; the rest are then left out"
        ]
