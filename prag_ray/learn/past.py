"""What a model has seen before its present corpus, so that going on from it leaks nothing."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.reviews.corpus import PAST
from prag_ray.data.reviews.lineage import Lineage, places
from prag_ray.data.splits import TEST, TRAIN
from prag_ray.data.storage.location import Location
from prag_ray.encode.embeddings import Embeddings

MOST_DRIFT = 0.2  # texts added and removed since its first fit, as a share of the reviews
MOST_SPOILED = 0.1  # of the held-out reviews

_NOTE = "past.json"
_NONE = {"keys": np.uint64, "parts": np.int8, "spoiled": np.int64, "tests": np.int64}


@dataclass(frozen=True)
class Past:
    """`erased` names the erasures that came before its first fit. Its `arrays` are:

    `spoiled`, the held-out rows whose pair or text it has met in an earlier part of the split;
    `keys` and `parts`, those pairs and texts, with those that have left the corpus; and
    `tests`, the test rows in an order in which the earlier ones keep their turns.
    """

    erased: str | None = None
    drift: float = 0.0
    arrays: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: Location) -> "Past":
        note = file.read_json() if (file := folder / _NOTE).exists() else {}
        return cls(**note, arrays=file.read_arrays() if (file := folder / PAST).exists() else {})

    def save(self, folder: Location) -> None:
        (folder / _NOTE).write_json({"erased": self.erased, "drift": self.drift})
        if self.arrays:
            (folder / PAST).write_arrays(self.arrays)

    @property
    def spoiled(self) -> np.ndarray:
        return self._array("spoiled")

    def followed(self, old: Embeddings, new: Embeddings, seed: int) -> "Past":
        """Of the same model, once it has gone from one corpus to the next."""
        before, now = old.digests.texts, new.digests.texts
        moved = sum((places(*both) == UNKNOWN).sum() for both in ((before, now), (now, before)))

        keys = np.concatenate([self._array("keys"), old.corpus.pair_hashes, before])
        parts = np.concatenate([self._array("parts"), old.corpus.part, old.corpus.part])
        order = np.argsort(parts, kind="stable")
        keys, first = np.unique(keys[order], return_index=True)
        parts, part = np.append(parts[order][first], np.int8(TEST)), new.corpus.part
        found = [places(own, keys) for own in (new.corpus.pair_hashes, now)]
        spoiled = np.flatnonzero(np.minimum(*(parts[n] for n in found)) < part)
        shown = np.full(len(parts), TEST, np.int8)  # what the new corpus tells by itself
        np.minimum.at(shown, np.concatenate(found), np.tile(part, 2))
        kept = np.flatnonzero(parts < shown)

        rng, tests = np.random.default_rng(seed), np.flatnonzero(part == TEST)
        earlier = old.corpus.pair_hashes[old.corpus.test_order(seed)]
        turns = places(new.corpus.pair_hashes[tests], earlier)
        turns = np.where(turns == UNKNOWN, rng.random(len(tests)) * len(earlier), turns)
        arrays = {"keys": keys[kept], "parts": parts[kept], "spoiled": spoiled}
        arrays["tests"] = tests[np.argsort(turns, kind="stable")]
        return Past(self.erased, self.drift + float(moved) / len(before), arrays)

    def may_go_on(self, erased: str | None, parts: np.ndarray) -> bool:
        """An erased review must lose its influence, so after an erasure all is learned anew."""
        few = len(self.spoiled) <= MOST_SPOILED * (parts != TRAIN).sum()
        return bool(erased == self.erased and self.drift <= MOST_DRIFT and few)

    def _array(self, name: str) -> np.ndarray:
        return self.arrays.get(name, np.zeros(0, _NONE[name]))


class Start(NamedTuple):
    """Where a fit begins: at the model in `folder`, or else at nothing."""

    past: Past = Past()
    folder: Location | None = None
    lineage: Lineage | None = None

    def save(self, out: Location) -> dict[str, float]:
        self.past.save(out)
        return {"drift": self.past.drift} if self.folder else {}


FRESH = Start()
