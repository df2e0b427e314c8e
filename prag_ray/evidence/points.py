"""An item's points: the things that its reviewers say about it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.lineage import Lineage
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.embeddings import vectors_of
from prag_ray.evidence.citation import CITATION, Citation, Polarity

SUPPORTERS = 2  # cited beside the lead
READY_BONUS = 0.05  # to the quality of a lead that needs no rewording
#: The best fits among the points of this many reviews are sound without a preference for quality,
#: which would leave the item's many users only a few texts between them.
MANY_REVIEWS = 100

#: `authors` made the point, the lead's first. `citations` are theirs, in that order, with a spare.
#: `reach` is the lead's mean relevance to the item's reviews. A `ready` lead needs no rewording.
#: `readable` is the stored name of `Point.rewordable`.
POINTS = pa.schema(
    {
        "item": pa.int32(),
        "positive": pa.bool_(),
        "quality": pa.float32(),
        "reach": pa.float32(),
        "ready": pa.bool_(),
        "readable": pa.bool_(),
        "authors": pa.list_(pa.int32()),
        "citations": pa.list_(CITATION),
    }
)


@dataclass(frozen=True)
class Point:
    """Evidence to word, led by its first citation. The reader knows a `rewordable` language."""

    shard: int
    polarity: Polarity
    evidence: tuple[str, ...]
    keywords: tuple[str, ...]
    citations: tuple[Citation, ...]
    support: int
    rewordable: bool = True
    quality: float = 1.0
    one_of_many: bool = False

    def __hash__(self) -> int:
        return hash(self.evidence)  # a tenth of the cost of all the fields


def renumbered(points: pa.Table, lineage: Lineage) -> pa.Table:
    """The points of the items that an update has left alone, with its codes."""
    items = lineage.items[points["item"].to_numpy()]
    kept = (items != UNKNOWN) & ~np.isin(items, lineage.touched)
    points = points.set_column(0, "item", pa.array(items)).filter(kept)
    old = points["authors"].combine_chunks()
    authors = pa.ListArray.from_arrays(old.offsets, lineage.users[old.values.to_numpy()])
    return points.set_column(POINTS.get_field_index("authors"), "authors", authors)


class Pool:
    """One item's points, as arrays."""

    def __init__(self, points: pa.Table, shard: int, reviews: int) -> None:
        self.shard, self.vectors = shard, vectors_of(points)
        self.quality, self.rewordable = points["quality"].to_numpy(), points["readable"].to_pylist()
        self.is_large = reviews >= MANY_REVIEWS
        self.reach, self.ready = points["reach"].to_numpy(), points["ready"].to_numpy()
        self.authors: list[list[int]] = points["authors"].to_pylist()
        self.citations = [
            [Citation(**c) for c in cited] for cited in points["citations"].to_pylist()
        ]
        self.support = np.array([len(authors) for authors in self.authors], int)
        self._positive = points["positive"].to_numpy()
        self._leads = np.array([authors[0] for authors in self.authors], int)

    def allowed(self, user: int, polarity: Polarity) -> np.ndarray:
        """The points of that polarity that another user leads."""
        return np.flatnonzero((self._positive == (polarity == "positive")) & (self._leads != user))


class Pools:
    """Loads pools on demand, and keeps the latest."""

    def __init__(self, folder: Location, corpus: Corpus) -> None:
        self.floor: float = (folder / "floor.json").read_json()
        self._corpus = corpus
        self._shard = lru_cache(maxsize=4)(
            lambda n: (folder / "points" / shard_file(n)).read_table()
        )
        self.of = lru_cache(maxsize=256)(self._load)

    def _load(self, item: int) -> Pool:
        shard = int(self._corpus.shard_of(np.array(item)))
        points = self._shard(shard)
        start, end = points["item"].to_numpy().searchsorted([item, item + 1])
        reviews = self._corpus.evidence[self._corpus.rows_of(item)].sum()
        return Pool(points.slice(start, end - start), shard, int(reviews))
