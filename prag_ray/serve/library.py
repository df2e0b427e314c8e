"""Titles, reviews and summaries, for the gateway to look up."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.storage.location import shard_file
from prag_ray.explain.summaries import Summaries
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.summaries import load_summaries, why_none


class Library:
    def __init__(self, models: dict[str, Snapshot], _: object = None) -> None:
        self.models = set(models)
        self._corpus = models["explainer"].corpus if "explainer" in models else None
        explainer = models.get("explainer")
        self.record = explainer.record if explainer else None
        self.summaries: Summaries | str = "This model has no reviews. Train it with --reviews."
        if explainer:
            stored = "summaries" in explainer.stages
            self.summaries = load_summaries(explainer) if stored else why_none(explainer)
        items = (list(models.values())[-1].range / "items" / shard_file(0)).read_table(
            ["item", "title"]
        )
        names = pc.coalesce(items["title"], items["item"])
        order = pc.sort_indices(pc.utf8_length(names))
        self._items = items.take(order)
        words = pc.binary_join_element_wise(names, items["item"], " ")
        self._words = _folded(words.take(order))

    def search(self, query: str, limit: int) -> list[dict[str, Any]]:
        """Items with every word in their title or id: an exact id first, then the shortest."""
        matches = np.ones(len(self._items), bool)
        for word in _folded(pa.array(query.split(), pa.string())).to_pylist():
            matches &= pc.match_substring(self._words, word).to_numpy()
        exact = np.flatnonzero(pc.equal(self._items["item"], query.strip()))
        rows = dict.fromkeys([*exact, *np.flatnonzero(matches)[:limit]])
        return self._items.take(pa.array(list(rows)[:limit], pa.int64())).to_pylist()

    def summarize(self, items: list[str], language: str | None) -> dict[str, Any] | str:
        """The answer, or why the model has none."""
        if isinstance(self.summaries, str):
            return self.summaries
        found = {item: self.summaries.of(item, language) for item in items}
        return {
            "summaries": [row for rows in found.values() for row in rows or ()],
            "unknown": [item for item, rows in found.items() if rows is None],
        }

    def review(self, review_id: str) -> dict[str, Any] | None:
        """Only a review that may be cited, and not its author."""
        corpus = self._corpus
        if not corpus or (row := corpus.find(review_id)) is None:
            return None
        if not corpus.evidence[row]:
            return None
        columns = ("review_id", "item", "rating", "text")
        return {name: next(corpus.values(name, np.array([row]))) for name in columns}


def _folded(texts: pa.Array) -> pa.Array:
    """Without case or accents."""
    return pc.utf8_lower(pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKD"), r"\pM", ""))
