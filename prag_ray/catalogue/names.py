"""The products' ids, in a tenth of the room that a list and a dict would take in each replica."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

_CHUNK = 8192


class Names:
    """They are found by Python's own hashes, which hold in this process only."""

    def __init__(self, ids: pa.Array) -> None:
        self._ids = ids
        hashes = np.fromiter(map(hash, self), np.int64, len(ids))
        self._codes = hashes.argsort().astype(np.int32)
        self._hashes = hashes[self._codes]

    def __reduce__(self) -> tuple[type, tuple[pa.Array]]:
        return Names, (self._ids,)

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, code: int) -> str:
        return self._ids[code].as_py()

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _CHUNK):
            yield from self._ids.slice(start, _CHUNK).to_pylist()

    def code(self, id_: str) -> int | None:
        place = self._hashes.searchsorted(key := hash(id_))
        while place < len(self) and self._hashes[place] == key:
            if self[code := int(self._codes[place])] == id_:
                return code
            place += 1
        return None
