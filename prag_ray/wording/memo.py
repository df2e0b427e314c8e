"""What models have said about an item's passages, stored with its shard so it is said once."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa

from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.errors import Damaged

_ROWS = pa.schema({"key": pa.string(), "review_id": pa.string(), "answer": pa.string()})
_key = lru_cache(maxsize=65536)(digest)


class Question(NamedTuple):
    shard: int
    text: str
    review_id: str


class Heard(NamedTuple):
    """What one process may tell another."""

    kind: str
    question: Question
    answer: Any


def carry_memos(
    old: Location, shards: Sequence[int], new: Location, shard: int, ids: Mapping[str, str]
) -> None:
    """Gathers those shards' answers of every kind, for the reviews whose `ids` have new ones."""
    for kind in old.children():
        files = (file for was in shards for file in (kind / str(was)).children())
        kept = {
            row["key"]: row | {"review_id": ids[row["review_id"]]}
            for file in files
            for row in _read(file).to_pylist()
            if row["review_id"] in ids
        }
        if kept:
            table = pa.Table.from_pylist(list(kept.values()), _ROWS)
            (new / kind.name / str(shard) / "carried.parquet").write_table(table)


def _read(file: Location) -> pa.Table:
    """Answers that are damaged, or have just been cleared away, are simply asked for again."""
    try:
        return file.read_table()
    except (Damaged, FileNotFoundError):
        return _ROWS.empty_table()


class _Stored:
    """One shard's answers. Other processes may add files to it."""

    def __init__(self, folder: Location) -> None:
        self.answers: dict[str, Any] = {}
        self._folder, self._files = folder, set[Location]()
        self.catch_up()

    def catch_up(self) -> None:
        for file in set(self._folder.children()) - self._files:
            rows = _read(file).to_pylist()
            self.answers.update({row["key"]: json.loads(row["answer"]) for row in rows})
            self._files.add(file)


class Memo:
    def __init__(self, folder: Location) -> None:
        self._folder = folder
        self._stored = lru_cache(maxsize=256)(lambda shard: _Stored(folder / str(shard)))
        self._unsaved: dict[tuple[int, str], tuple[str, Any]] = {}

    def known(self, question: Question) -> Any:
        """The answer, or None."""
        key = _key(question.text)
        if unsaved := self._unsaved.get((question.shard, key)):
            return unsaved[1]
        return self._stored(question.shard).answers.get(key)

    def answers(
        self, questions: Sequence[Question], ask: Callable[[list[int]], Sequence[Any]]
    ) -> list[Any]:
        """`ask` gets the places of the questions that are new, and only if there are any."""
        for shard in {q.shard for q in questions if self.known(q) is None}:
            self._stored(shard).catch_up()
        found = {question[:2]: self.known(question) for question in questions}
        new = {q[:2]: i for i, q in enumerate(questions) if found[q[:2]] is None}
        for place, answer in zip(new.values(), ask(list(new.values())) if new else (), strict=True):
            found[questions[place][:2]] = answer
            self.note(questions[place], answer)
        return [found[question[:2]] for question in questions]

    def note(self, question: Question, answer: Any) -> None:
        self._unsaved[question.shard, _key(question.text)] = question.review_id, answer

    def save(self) -> None:
        """Stores the new answers."""
        shards: dict[int, list[dict[str, str]]] = {}
        for (shard, key), (review_id, answer) in self._unsaved.items():
            row = {"key": key, "review_id": review_id, "answer": json.dumps(answer)}
            shards.setdefault(shard, []).append(row)
        for shard, rows in shards.items():
            file = self._folder / str(shard) / f"{digest(rows)}.parquet"
            file.write_table(pa.Table.from_pylist(rows, _ROWS))
            self._stored(shard).catch_up()
        self._unsaved.clear()

    def trim(self, most: int) -> None:
        """Forgets the oldest of the new answers, in a process that never saves."""
        for key in list(islice(self._unsaved, max(0, len(self._unsaved) - most))):
            del self._unsaved[key]
