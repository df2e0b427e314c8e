"""Turns a file's rows into typed reviews, and keeps the bad ones aside."""

import json
from collections.abc import Iterable, Iterator

import pyarrow as pa

from prag_ray.data.config import ANONYMOUS, MAX_ID
from prag_ray.data.read.rejects import Rejects
from prag_ray.data.read.source import Source
from prag_ray.data.read.times import Clock
from prag_ray.data.reviews.erasure import Erased
from prag_ray.data.reviews.passages import readable
from prag_ray.data.reviews.ratings import UNRATED, Scale, parse_rating
from prag_ray.data.splits import TEST, TRAIN, VALID
from prag_ray.data.storage.hashes import digest, hash64
from prag_ray.data.storage.tables import strings

MAX_TEXT = 100_000  # characters; the longest real reviews have about 30,000

PARSED = pa.schema(
    {
        "row": pa.int64(),
        "review_id": pa.string(),
        "user": pa.string(),
        "item": pa.string(),
        "rating": pa.float64(),
        "text": pa.string(),
        "usual_time": pa.timestamp("ms"),
        "other_time": pa.timestamp("ms"),
        "part": pa.int8(),
        "id_hash": pa.uint64(),
        "text_hash": pa.uint64(),
        "draw": pa.uint64(),
        "added": pa.bool_(),
        "feature": pa.string(),
    }
)

_PARTS = {"train": TRAIN, "training": TRAIN, "test": TEST}
_PARTS |= dict.fromkeys(("valid", "validation", "val", "dev"), VALID)


class ReviewReader:
    """Yields a file's good rows as `PARSED` batches. Rows are numbered from 1.

    `scale` is the one that the settings give. Without a column of users, a text is its own author.
    """

    def __init__(
        self,
        source: Source,
        clock: Clock,
        scale: Scale | None,
        seed: int,
        reject: Rejects,
        erased: Erased,
        added: Iterable[pa.Table],
    ) -> None:
        self.columns: dict[str, str] = {}
        self.header: list[str] = []
        self.unread_times = self.erased = 0
        self._erased, self._added, self._scale = erased, added, scale
        self._source, self._clock, self._seed, self._reject = source, clock, seed, reject

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        with self._source.open(self._reject) as batches:
            self.header, rated = batches.schema.names, self._scale and self._scale.rated
            self.columns = self._source.find(
                self.header,
                ("item", "text", "rating") if rated else ("item", "text"),
                ("user", "rating", "time", "review_id", "split", "feature"),
            )
            if self._scale == UNRATED:
                self.columns.pop("rating", None)
            row = 0
            for batch in batches:
                parsed = []
                for values in zip(*(strings(batch[c]) for c in self.columns.values()), strict=True):
                    row += 1
                    cells = dict(zip(self.columns, map(str.strip, values), strict=True))
                    if "user" not in cells:
                        cells["user"] = f"{ANONYMOUS}{_text_hash(cells['text']):016x}"
                    cells["review_id"] = _id(cells)
                    if self._erased.holds(cells["review_id"], cells["user"], cells["text"]):
                        self.erased += 1
                    elif reason := _fault(cells):
                        if any(map(str.strip, values)):
                            self._reject(row, reason, json.dumps(cells, ensure_ascii=False))
                    else:
                        parsed.append(self._parse(row, cells, self._times(cells), False))
                if parsed:
                    yield pa.record_batch(list(zip(*parsed, strict=True)), PARSED)
        for table in self._added:
            parsed = [
                self._parse(
                    0, cells | {"rating": str(cells["rating"] or 0)}, (cells["time"],) * 2, True
                )
                for cells in table.to_pylist()
            ]
            yield pa.record_batch(list(zip(*parsed, strict=True)), PARSED)

    def _times(self, cells: dict[str, str]) -> tuple[int | None, int | None]:
        times = self._clock.read(cells["time"]) if cells.get("time") else (None, None)
        self.unread_times += bool(cells.get("time")) and times[0] is None
        return times

    def _parse(
        self, row: int, cells: dict[str, str], times: tuple[object, ...], added: bool
    ) -> tuple[object, ...]:
        review_id, user, item, text = (
            cells[name] for name in ("review_id", "user", "item", "text")
        )
        return (
            *(row, review_id, user, item, parse_rating(cells.get("rating", "0")), text, *times),
            _PARTS[cells.get("split", "train").lower()],
            hash64(review_id),
            _text_hash(text),
            hash64(f"{self._seed}\0{user}\0{item}"),
            added,
            cells.get("feature"),
        )


def _text_hash(text: str) -> int:
    return hash64(readable(text).casefold())


def _id(cells: dict[str, str]) -> str:
    return cells.get("review_id") or digest(cells["user"], cells["item"], cells["text"])


def _fault(cells: dict[str, str]) -> str | None:
    for role in ("user", "item", "text", "rating"):
        if cells.get(role) == "":
            return f"no {role}"
    if parse_rating(cells.get("rating", "0")) is None:
        return "rating is not a number"
    if any(len(cells[role]) > MAX_ID for role in ("user", "item", "review_id")):
        return f"id is over {MAX_ID:,} characters"
    if len(cells["text"]) > MAX_TEXT:
        return f"text is over {MAX_TEXT:,} characters"
    if cells.get("split", "train").lower() not in _PARTS:
        return "split is not train, valid or test"
    return None
