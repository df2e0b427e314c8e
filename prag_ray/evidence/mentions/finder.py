"""Decides which clauses are mentions, of which topic and on which side."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.passages import readable
from prag_ray.data.reviews.ratings import Scale
from prag_ray.data.storage.location import Location
from prag_ray.encode.embeddings import vectors_of
from prag_ray.evidence.config import TopicsConfig
from prag_ray.evidence.languages import main_language
from prag_ray.evidence.lexicon import glossed
from prag_ray.evidence.mentions.neutral import find_neutral
from prag_ray.evidence.mentions.sides import Sides
from prag_ray.evidence.mentions.tagger import KINDS, Taggers, known_topics, tags
from prag_ray.evidence.mentions.verdicts import REASONS
from prag_ray.evidence.topics.discovery import find_topics, probes
from prag_ray.evidence.topics.model import NO_TOPIC, Topic, Topics

VERDICT = 0.5  # the least chance that a clause judges the item
BARE = 0.95  # the same, for one that names nothing
SURE = 1.5  # the least log odds of its side
COLUMN = 4.0  # log odds that a column of pros or of cons adds
ALONE = 0.85  # the chance of standing alone, from which a clause surely has some topic
UNCLEAR = "unclear side"

_PRONOUN = re.compile(r"\b(?:it|its|they|them)\b", re.I)  # which may be any part of the item

#: Where the item is a business, these are its own. Elsewhere they are the seller's.
_SERVICE = ("service", "waiting", "booking")
_VISITED = (
    *_SERVICE,
    *("food", "drinks", "menu", "location", "rooms", "beds", "breakfast", "seating", "crowds"),
    *("views", "getting there", "exhibits", "gardens", "animals", "rides", "shows", "walks"),
    *("shopping", "guides", "facilities", "cleanliness", "workmanship", "history"),
)
BUSINESS = 0.25  # share of the verdicts that are on those topics


@dataclass(frozen=True)
class Finder:
    sides: Sides
    topics: Topics
    business: bool

    @classmethod
    def fit(
        cls,
        sample: pa.Table,
        corpus: Corpus,
        config: TopicsConfig,
        taggers: Taggers,
    ) -> Self:
        """`sample` holds clauses that may be cited."""
        sample = sample.filter(pc.field("dropped").is_null())
        sample = sample.filter(tags(vectors_of(sample)).chance("verdict") >= VERDICT)
        texts, states, rows = _texts(sample), vectors_of(sample), sample["row"].to_numpy()
        praise = tags(states).praise
        reviews, places = np.unique(rows, return_inverse=True)
        shares = np.bincount(places, praise > 0) / np.bincount(places)
        neutral = find_neutral(corpus.rating[reviews], shares, corpus.scale)
        language = main_language(sample["language"].to_pylist())
        topics = find_topics(config, texts, states, partial(probes, taggers, language))
        return cls(
            Sides.fit(corpus.scale, neutral, texts, praise, corpus.rating[rows]),
            topics,
            bool(_share(topics.chances(states), _VISITED).sum() > BUSINESS * len(texts)),
        )

    @classmethod
    def load(cls, folder: Location) -> Self:
        stored = (folder / "finder.json").read_json()
        words = (folder / "words.safetensors").read_arrays()["words"]
        return cls(
            Sides(Scale(*stored["scale"]), stored["neutral"], words),
            Topics([Topic(*topic) for topic in stored["topics"]], stored["prior"], stored["words"]),
            stored["business"],
        )

    @staticmethod
    def is_same(one: Location, other: Location) -> bool:
        names = ("finder.json", "words.safetensors")
        return all((one / name).read_bytes() == (other / name).read_bytes() for name in names)

    def save(self, folder: Location) -> None:
        scale, neutral, words = self.sides
        (folder / "words.safetensors").write_arrays({"words": words})
        stored = {"scale": scale, "neutral": neutral, "business": self.business}
        (folder / "finder.json").write_json(stored | vars(self.topics))

    def judged(self, clauses: pa.Table, ratings: np.ndarray) -> pa.Table:
        """Adds `topic`, `second`, `positive` and `quality`. Mentions are those not `dropped`.

        `ratings` has one for each row of the corpus. Quality is the chance that a clause can be
        printed alone, and has no bearing on whether it counts.
        """
        kept = clauses["dropped"].is_null().to_numpy()
        texts, states = _texts(clauses), vectors_of(clauses)
        said, rated = tags(states), ratings[clauses["row"].to_numpy()]
        sides = clauses["side"].to_numpy()
        rated = np.where(sides, self.sides.neutral, rated)  # the column says more than the rating
        odds = self.sides.odds(texts, said.praise, rated) + COLUMN * sides
        topics = self.topics.of(texts, states, said.alone >= ALONE)

        kinds, service = said.kinds.copy(), _share(self.topics.chances(states), _SERVICE)
        verdict, bare, seller = (kinds[:, KINDS.index(k)] for k in ("verdict", "bare", "seller"))
        moved = service * (seller if self.business else -verdict)
        verdict += moved
        seller -= moved
        reasons = np.array([REASONS[kind] for kind in KINDS], object)[kinds.argmax(1)]
        pronoun = np.array([bool(_PRONOUN.search(text)) for text in texts], bool)
        overall, counts = bare > verdict, verdict + bare >= VERDICT
        topics[overall] = self.topics.overall, NO_TOPIC
        counts &= ~overall | ((self.topics.overall != NO_TOPIC) & (bare >= BARE) & ~pronoun)
        reasons[counts] = None
        reasons[counts & (np.abs(odds) < SURE)] = UNCLEAR
        quality = said.alone * verdict * expit(np.abs(odds))
        reasons[~kept] = clauses["dropped"].to_numpy()[~kept]
        columns = {
            "dropped": pa.array(reasons, pa.string()),
            "topic": topics[:, 0],
            "second": topics[:, 1],
            "positive": odds > 0,
            "quality": quality,
        }
        return pa.table(dict(zip(clauses.column_names, clauses.columns, strict=True)) | columns)

    def raised(self, clauses: pa.Table, ratings: np.ndarray) -> set[tuple[int, str]]:
        """The row and topic of each mention."""
        found, names = (
            self.judged(clauses, ratings).filter(pc.field("dropped").is_null()),
            self.topics.names,
        )
        return {
            (row, names[topic])
            for column in ("topic", "second")
            for row, topic in zip(found["row"].to_pylist(), found[column].to_pylist(), strict=True)
            if topic != NO_TOPIC
        }


def _texts(clauses: pa.Table) -> list[str]:
    pairs = zip(clauses["quote"].to_pylist(), clauses["language"].to_pylist(), strict=True)
    return [glossed(readable(quote or ""), language) for quote, language in pairs]


def _share(chances: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    return chances[:, np.isin(known_topics(), names)].sum(1)
