"""What models have said about an item's passages, stored with its shard so it is said once."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import pyarrow as pa

from prag_ray.data.location import Location, digest

_ROWS = pa.schema({"key": pa.string(), "review_id": pa.string(), "answer": pa.string()})


class Question(NamedTuple):
    shard: int
    text: str
    review_id: str


class Memo:
    def __init__(self, folder: Location) -> None:
        self._folder = folder
        self._known = lru_cache(maxsize=64)(self._load)
        self._unsaved: dict[int, list[dict[str, str]]] = {}

    def answers(
        self, questions: Sequence[Question], ask: Callable[[list[int]], Sequence[Any]]
    ) -> list[Any]:
        """`ask` gets the places of the questions that are new, and only if there are any."""
        known = {question.shard: self._known(question.shard) for question in questions}
        keys = {text: digest(text) for text in {question.text for question in questions}}
        new = {q[:2]: i for i, q in enumerate(questions) if keys[q.text] not in known[q.shard]}
        for place, answer in zip(new.values(), ask(list(new.values())) if new else (), strict=True):
            shard, text, review_id = questions[place]
            known[shard][keys[text]] = answer
            row = {"key": keys[text], "review_id": review_id, "answer": json.dumps(answer)}
            self._unsaved.setdefault(shard, []).append(row)
        return [known[question.shard][keys[question.text]] for question in questions]

    def save(self) -> int:
        """Stores the new answers, and returns their number."""
        count = 0
        while self._unsaved:
            shard, rows = self._unsaved.popitem()
            file = self._folder / str(shard) / f"{digest(rows)}.parquet"
            file.write_table(pa.Table.from_pylist(rows, _ROWS))
            count += len(rows)
        return count

    def _load(self, shard: int) -> dict[str, Any]:
        tables = (file.read_table() for file in (self._folder / str(shard)).children())
        return {row["key"]: json.loads(row["answer"]) for t in tables for row in t.to_pylist()}
