"""The codes of users' and items' ids."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

import numpy as np

from prag_ray.data.cells.identities import canonical
from prag_ray.data.storage.location import Location

UNKNOWN = -1


class Ids:
    """Sorted ids. An id's code is its position."""

    def __init__(self, file: Location) -> None:
        self.array = file.read_table().column(0).combine_chunks()

    def __len__(self) -> int:
        return len(self.array)

    def __iter__(self) -> Iterator[str]:
        return iter(self.array.to_pylist())

    def __getitem__(self, code: int) -> str:
        return self.array[code].as_py()

    def __contains__(self, id_: object) -> bool:
        return isinstance(id_, str) and self._place(id_) != UNKNOWN

    def codes(self, ids: Iterable[str | None]) -> np.ndarray:
        """The code of each id, or `UNKNOWN`."""
        ids = list(ids)
        known = {id_: self._code(id_) for id_ in set(ids) if id_ is not None}
        return np.array([UNKNOWN if id_ is None else known[id_] for id_ in ids], np.int64)

    def _code(self, id_: str) -> int:
        code = self._place(id_)
        return self._place(canonical(id_)) if code == UNKNOWN else code

    def _place(self, id_: str) -> int:
        code = bisect_left(self, id_)
        return code if code < len(self) and self[code] == id_ else UNKNOWN
