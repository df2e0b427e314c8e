"""What the NLI model has said of pairs of claims, kept by their hash so that it is said once."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from prag_ray.data.storage.hashes import hash64
from prag_ray.evidence.claims import Entails


class Judgements:
    def __init__(self, entails: Entails) -> None:
        self._entails, self.asked = entails, 0
        self._known, self._used = dict[int, float](), dict[int, float]()

    def recall(self, tables: Iterable[pa.Table]) -> None:
        """From now on it knows just these `JUDGEMENTS`."""
        self.asked, self._known = 0, {}
        for table in tables:
            self._known.update(
                zip(table["pair"].to_pylist(), table["chance"].to_pylist(), strict=True)
            )

    def chances(self, premises: Sequence[str], claims: Sequence[str]) -> list[float]:
        keys = [hash64(f"{p}\0{c}") for p, c in zip(premises, claims, strict=True)]
        if new := [n for n, key in enumerate(keys) if key not in self._known]:
            found = self._entails([premises[n] for n in new], [claims[n] for n in new])
            self._known.update(zip((keys[n] for n in new), found, strict=True))
            self.asked += len(new)
        self._used.update((key, self._known[key]) for key in keys)
        return [self._known[key] for key in keys]

    def used(self) -> list[dict[str, float]]:
        """Those since the last call. Only they are stored, so stale ones do not pile up."""
        used, self._used = self._used, {}
        return [{"pair": key, "chance": chance} for key, chance in used.items()]
