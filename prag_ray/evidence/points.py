"""An item's points: the things that its reviewers say about it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from cachetools import LRUCache, cached

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.passages import readable
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.embeddings import vectors_of
from prag_ray.evidence.citation import Citation, Polarity
from prag_ray.evidence.languages import language_of
from prag_ray.evidence.tables import TALLIES

SUPPORTERS = 2  # cited beside the lead
READY_BONUS = 0.05  # to the quality of a lead that needs no rewording
#: The best fits among the points of this many reviews are sound without a preference for quality,
#: which would leave the item's many users only a few texts between them.
MANY_REVIEWS = 100
KEPT = 100_000  # points in memory, or those of 256 items if that is more
ABOUT = "about.json"  # the topics' names and the neutral rating. Format 1 has none


@dataclass(frozen=True)
class Point:
    """Evidence to word, led by its first citation. The reader knows a `rewordable` language.

    `reviewers` take its side on its topic, and `opposed` the other. A `lone` one is tried last.
    A `plain` one is short, clear and agreed. A `likely` one is not at odds with its rating.
    An editor may have `approved` a text for it, and have `edited` that.
    """

    shard: int
    polarity: Polarity
    evidence: tuple[str, ...]
    keywords: tuple[str, ...]
    citations: tuple[Citation, ...]
    support: int
    rewordable: bool = True
    quality: float = 1.0
    one_of_many: bool = False
    topic: str | None = None
    reviewers: int = 0
    opposed: int = 0
    lone: bool = False
    plain: bool = False
    likely: bool = False
    language: str = "en"
    approved: str | None = None
    edited: bool = False

    @property
    def quotation(self) -> str:
        """The lead as it stands."""
        return readable(self.citations[0].quote)

    def __hash__(self) -> int:
        return hash(self.evidence)  # a tenth of the cost of all the fields


class Rounded(NamedTuple):
    """Each vector lies within `error` of `step` times its `units`."""

    units: np.ndarray
    step: float
    error: float

    @classmethod
    def of(cls, vectors: np.ndarray) -> "Rounded":
        step = float(np.abs(vectors).max(initial=1e-6)) / 127
        units = np.rint(vectors / step)
        error = np.linalg.norm(vectors - step * units, axis=1).max(initial=0) + 1e-5
        return cls(units.astype(np.int8), step, float(error))


class Pool:
    """One item's points, as arrays, and who praises and faults each of its topics."""

    def __init__(self, points: pa.Table, tallies: pa.Table, shard: int, reviews: int) -> None:
        self.shard, self.reviews, self.vectors = shard, reviews, vectors_of(points)
        self.is_large = reviews >= MANY_REVIEWS
        self.topics: list[str | None] = points["topic"].to_pylist()
        self.claims: list[str] = points["claim"].to_pylist()
        self.languages, self.usual = (points[name].to_numpy() for name in ("language", "usual"))
        self.rewordable: list[bool] = points["readable"].to_pylist()
        self.quality, self.reach, self.fresh, self.ready = (
            points[name].to_numpy() for name in ("quality", "reach", "fresh", "ready")
        )
        self.positive, self.contested, self.unlikely = (
            points[name].to_numpy() for name in ("positive", "contested", "unlikely")
        )
        self.authors: list[list[int]] = points["authors"].to_pylist()
        self.citations = [
            [Citation(**c) for c in cited] for cited in points["citations"].to_pylist()
        ]
        self.tallies: dict[tuple[str, bool], set[int]] = {
            (row["topic"], row["positive"]): set(row["authors"]) for row in tallies.to_pylist()
        }
        self.leads = np.array([authors[0] for authors in self.authors], int)
        self._voices = set[int]().union(*self.authors, *self.tallies.values())
        self._counts = self._count(None)

    @cached_property
    def rounded(self) -> Rounded:
        return Rounded.of(self.vectors)

    def has(self, user: int) -> bool:
        return user in self._voices

    def counts(self, user: int | None = None) -> np.ndarray:
        """Each point's support, reviewers and opposed, `[3, points]`, without the user."""
        return self._count(user) if user in self._voices else self._counts

    def lead(self, number: int) -> tuple[Citation, str, Polarity]:
        """A point's first citation, its claim and its side."""
        side: Polarity = "positive" if self.positive[number] else "negative"
        return self.citations[number][0], self.claims[number], side

    def written_in(self, language: str | None) -> np.ndarray:
        """By default, in the language of most of the item's reviews."""
        return self.languages == language if language else self.usual

    def _count(self, user: int | None) -> np.ndarray:
        sizes = {key: len(who) - (user in who) for key, who in self.tallies.items()}
        support = [len(authors) - (user in authors) for authors in self.authors]
        sides = list(zip(self.topics, self.positive.tolist(), support, strict=True))
        reviewers = [sizes[topic, side] if topic else own for topic, side, own in sides]
        opposed = [sizes.get((topic, not side), 0) if topic else 0 for topic, side, _ in sides]
        return np.array([support, reviewers, opposed], int).reshape(3, -1)


class Pools:
    """Loads pools on demand, and keeps the latest."""

    def __init__(self, folder: Location, corpus: Corpus) -> None:
        self.floor: float = (folder / "floor.json").read_json()
        self.has_topics = (folder / ABOUT).exists()
        about = (folder / ABOUT).read_json() if self.has_topics else {}
        self.neutral: float = about.get("neutral", corpus.scale.midpoint)
        self.topics: list[str] = about.get("topics", [])
        self._folder, self._corpus = folder, corpus
        kept = LRUCache[Any, Pool](KEPT, lambda pool: min(len(pool.claims) + 10, KEPT // 256))
        self._shard = lru_cache(maxsize=4)(self._read)
        self.of = cached(kept, key=int, lock=Lock())(self._load)

    def _read(self, shard: int) -> tuple[pa.Table, pa.Table]:
        points = (self._folder / "points" / shard_file(shard)).read_table()
        if self.has_topics:
            return points, (self._folder / "tallies" / shard_file(shard)).read_table()
        return _from_format_1(points), TALLIES.empty_table()

    def _load(self, item: int) -> Pool:
        shard = int(self._corpus.shard_of(np.array(item)))
        points, tallies = (
            table[slice(*table["item"].to_numpy().searchsorted([item, item + 1]))]
            for table in self._shard(shard)
        )
        reviews = self._corpus.evidence[self._corpus.rows_of(item)].sum()
        return Pool(points, tallies, shard, int(reviews))


def _from_format_1(points: pa.Table) -> pa.Table:
    """Its leads are whole sentences, and it has no topics."""
    claims = [readable(cited[0]["quote"]) for cited in points["citations"].to_pylist()]
    pairs = zip(claims, points["readable"].to_pylist(), strict=True)
    languages = ["en" if known else language_of(claim) or "" for claim, known in pairs]
    added = {
        "language": pa.array(languages, pa.string()),
        "usual": np.ones(len(points), bool),
        "topic": pa.nulls(len(points), pa.string()),
        "claim": pa.array(claims, pa.string()),
        "fresh": np.zeros(len(points), np.float32),
        **dict.fromkeys(("contested", "unlikely"), np.zeros(len(points), bool)),
    }
    return pa.table(dict(zip(points.column_names, points.columns, strict=True)) | added)
