"""What reviewers have said, to be looked up: summaries, the mentions behind them, and reviews."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.storage.location import shard_file
from prag_ray.errors import Untrained
from prag_ray.evidence.citation import Citation
from prag_ray.explain.summaries import Summaries
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.summaries import load_summaries, why_none


class Library:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._corpus, self.record = snapshot, snapshot.corpus, snapshot.record
        self._mentions = lru_cache(maxsize=16)(self._read)

    def knows(self, user: str) -> bool:
        return self._corpus.users.codes([user])[0] != UNKNOWN

    def summarize(self, items: list[str], language: str | None) -> dict[str, Any]:
        summaries = self._summaries
        found = {item: summaries.of(item, language) for item in items}
        return {
            "summaries": [row for rows in found.values() for row in rows or ()],
            "unknown": [item for item, rows in found.items() if rows is None],
        }

    def mentions(self, item: str, topic: str, polarity: str, page: slice) -> dict[str, Any]:
        """One for each reviewer, in the order of `mentions/`."""
        corpus, rules = self._corpus, self.record.rules().of(item)
        if not any(row["topic"] == topic for row in self._summaries.of(item) or ()):
            return {"mentions": [], "reviewers": 0}
        code = corpus.items.codes([item])[0]
        wanted = {"item": corpus.items[code], "topic": topic, "polarity": polarity}
        table = self._mentions(int(corpus.shard_of(np.array(code))))
        for name, value in wanted.items():
            table = table.filter(pc.equal(table[name], value))
        rows = np.array([corpus.find(review) for review in table["review_id"].to_pylist()], int)
        firsts = np.sort(np.unique(corpus.user[rows], return_index=True)[1])
        shown = []
        for place in () if rules and rules.approved_only else firsts[page].tolist():
            [review] = corpus.take(rows[place : place + 1]).to_pylist()
            start, end = (table[name][place].as_py() for name in ("start", "end"))
            cited = Citation(review["review_id"], start, end, review["text"][start:end])
            if not (rules and rules.bars(cited)):
                shown.append(vars(cited) | {"rating": review["rating"]})
        return {"mentions": shown, "reviewers": len(firsts)}

    def review(self, review_id: str) -> dict[str, Any] | None:
        """Only a review that may be cited, and not its author."""
        corpus = self._corpus
        if (row := corpus.find(review_id)) is None or not corpus.evidence[row]:
            return None
        columns = ("review_id", "item", "rating", "text")
        found = {name: next(corpus.values(name, np.array([row]))) for name in columns}
        return found | {"scale": list(corpus.scale) if corpus.scale.rated else None}

    @cached_property
    def _summaries(self) -> Summaries:
        if "summaries" not in self._snapshot.stages:
            raise Untrained(why_none(self._snapshot))
        return load_summaries(self._snapshot)

    def _read(self, shard: int) -> pa.Table:
        return (self._snapshot.folder("points") / "mentions" / shard_file(shard)).read_table()
