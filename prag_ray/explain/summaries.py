"""An item's pros and cons: how many reviewers praise and fault each topic, and its best points."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import with_config

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.passages import readable
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.evidence.citation import CITATION, Citation, Polarity
from prag_ray.evidence.points import Pool, Pools
from prag_ray.moderation.record import Record
from prag_ray.moderation.rules import ItemRules


@with_config(use_attribute_docstrings=True)
@dataclass(frozen=True)
class Summary:
    """One side of one topic."""

    item: str
    topic: str
    polarity: Polarity
    """Whether this is a pro or a con."""
    rank: int
    """From 1, among the item's rows of that polarity."""
    reviewers: int
    """How many reviewers take this side on the topic."""
    opposed: int
    """How many take the other side."""
    reviews: int
    """How many reviews of the item may be cited."""
    kind: Literal["generated", "quoted", "edited", "none"] = "none"
    """Whether the text was reworded, is a reviewer's own, is an editor's, or is null."""
    text: str | None = None
    support: int = 0
    """How many reviewers make the text's very point."""
    citations: list[Citation] = field(default_factory=list)
    """The source of the text, and then others that agree with it."""


SUMMARIES = pa.schema(
    {
        **dict.fromkeys(("item", "topic", "polarity"), pa.string()),
        **dict.fromkeys(("rank", "reviewers", "opposed", "reviews"), pa.int32()),
        **dict.fromkeys(("kind", "text"), pa.string()),
        "support": pa.int32(),
        "citations": pa.list_(CITATION),
    }
)
#: The rows before any editor's decision. Those that are not `usual` add a text in another language.
CHOICES = pa.schema([*SUMMARIES, ("language", pa.string()), ("usual", pa.bool_())])

Row = dict[str, Any]


class Summaries:
    """The stored rows, as the decisions now have them. Shards load on demand."""

    def __init__(self, folder: Location, corpus: Corpus, pools: Pools, record: Record) -> None:
        self._folder, self._corpus, self._pools, self._record = folder, corpus, pools, record
        self._shard = lru_cache(maxsize=256)(self._read)

    def shards(self, language: str | None = None) -> Iterator[pa.Table]:
        return (self.shard(number, language) for number in range(self._corpus.shards))

    def shard(self, number: int, language: str | None = None) -> pa.Table:
        choices = self._read(number)
        if not (language or self._record.rules().version):
            return choices.filter(choices["usual"]).select(SUMMARIES.names)
        items = groupby(choices.to_pylist(), itemgetter("item"))
        rows = [row for item, own in items for row in self._shown(item, list(own), language)]
        return pa.Table.from_pylist(rows, SUMMARIES)

    def of(self, item: str, language: str | None = None) -> list[Row] | None:
        """Pros, then cons. None for an item without reviews."""
        if (code := self._corpus.items.codes([item])[0]) == UNKNOWN:
            return None
        table = self._shard(int(self._corpus.shard_of(np.array(code))))
        return self._shown(item, table.filter(pc.equal(table["item"], item)).to_pylist(), language)

    def _shown(self, item: str, choices: list[Row], language: str | None) -> list[Row]:
        texts = {
            (row["topic"], row["polarity"]): row
            for row in choices
            if (row["language"] == language if language else row["usual"])
        }
        rows = [
            {name: found[name] for name in SUMMARIES.names}
            for row in choices
            if row["usual"]
            for found in [texts.get((row["topic"], row["polarity"])) or row | _blank()]
        ]
        if rows and (rules := self._record.rules().of(item)):
            pool = self._pools.of(int(self._corpus.items.codes([item])[0]))
            return [
                row | _ruled(row, pool, language, rules)
                for row in rows
                if row["topic"] not in rules.banned
            ]
        return rows

    def _read(self, shard: int) -> pa.Table:
        return (self._folder / "choices" / shard_file(shard)).read_table()


def _blank() -> Row:
    return {"kind": "none", "text": None, "support": 0, "citations": []}


def _ruled(row: Row, pool: Pool, language: str | None, rules: ItemRules) -> Row:
    """Only an approved sentence takes the place of one that may not be shown."""
    cited, support = [Citation(**citation) for citation in row["citations"]], pool.counts()[0]
    own = [
        number
        for number in np.flatnonzero(pool.written_in(language)).tolist()
        if (pool.topics[number], pool.lead(number)[2]) == (row["topic"], row["polarity"])
    ]
    own.sort(key=lambda number: (pool.citations[number][:1] != cited[:1], -support[number]))
    for number in own:
        lead = pool.lead(number)
        stored = cited[:1] == [lead[0]]
        if found := rules.approval(*lead):
            kind = "quoted" if found.text == readable(lead[0].quote) else "generated"
            return {
                "kind": "edited" if found.new_text else kind,
                "text": found.shown,
                "support": int(support[number]),
                "citations": _plain(rules.cited(cited if stored else [lead[0]])),
            }
        if stored and rules.admits(*lead) and not rules.forbids(row["text"]):
            return {"citations": _plain(rules.cited(cited))}
    return _blank()


def _plain(citations: tuple[Citation, ...]) -> list[Row]:
    return [dict(vars(citation)) for citation in citations]
