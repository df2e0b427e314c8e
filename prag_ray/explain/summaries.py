"""An item's pros and cons: how many reviewers praise and fault each topic, and its best points."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.evidence.citation import CITATION, Citation, Polarity


@dataclass(frozen=True)
class Summary:
    """One side of one topic. `rank` counts from 1 among the item's rows of that polarity."""

    item: str
    topic: str
    polarity: Polarity
    rank: int
    reviewers: int
    opposed: int
    reviews: int
    kind: Literal["generated", "quoted", "none"] = "none"
    text: str | None = None
    support: int = 0
    citations: list[Citation] = field(default_factory=list)


SUMMARIES = pa.schema(
    {
        **dict.fromkeys(("item", "topic", "polarity"), pa.string()),
        **dict.fromkeys(("rank", "reviewers", "opposed", "reviews"), pa.int32()),
        **dict.fromkeys(("kind", "text"), pa.string()),
        "support": pa.int32(),
        "citations": pa.list_(CITATION),
    }
)


class Summaries:
    """The stored rows. Shards load on demand."""

    def __init__(self, folder: Location, corpus: Corpus) -> None:
        self._folder, self._corpus = folder, corpus
        self._shard = lru_cache(maxsize=256)(self._read)

    def shards(self) -> Iterator[pa.Table]:
        return map(self._read, range(self._corpus.shards))

    def of(self, item: str) -> list[dict[str, Any]] | None:
        """Pros, then cons. None for an item without reviews."""
        if (code := self._corpus.items.codes([item])[0]) == UNKNOWN:
            return None
        table = self._shard(int(self._corpus.shard_of(np.array(code))))
        return table.filter(pc.equal(table["item"], item)).to_pylist()

    def _read(self, shard: int) -> pa.Table:
        return (self._folder / "summaries" / shard_file(shard)).read_table()
