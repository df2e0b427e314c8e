"""Turns a file's rows into typed reviews, and keeps the bad ones aside."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, product
from typing import Any

import numpy as np
import pyarrow as pa

from prag_ray.data.cells.identities import Identities
from prag_ray.data.cells.ids import Items, Known, People, flag
from prag_ray.data.cells.moments import choose_moment
from prag_ray.data.cells.rows import Batch, Rows
from prag_ray.data.config import ANONYMOUS, MAX_ID, DataConfig
from prag_ray.data.read.columns import candidates, roles
from prag_ray.data.read.streams import Reject
from prag_ray.data.read.times import Clock
from prag_ray.data.reviews.erasure import Erased
from prag_ray.data.reviews.passages import hashed_form
from prag_ray.data.reviews.publication import Publication
from prag_ray.data.reviews.ratings import UNRATED, parse_rating
from prag_ray.data.reviews.texts import EXTRAS, Texts, Written, follows_item, shared_suffix
from prag_ray.data.splits import TEST, TRAIN, VALID
from prag_ray.data.storage.hashes import digest, hash64
from prag_ray.errors import UserError

MAX_TEXT = 100_000  # characters; the longest real reviews have about 30,000
SUFFIX_SAMPLE = 2000

PARSED = pa.schema(
    {
        "row": pa.int64(),
        "review_id": pa.string(),
        "user": pa.string(),
        "item": pa.string(),
        "rating": pa.float64(),
        "text": pa.string(),
        "time": pa.timestamp("ms"),
        "part": pa.int8(),
        "id_hash": pa.uint64(),
        "text_hash": pa.uint64(),
        "draw": pa.uint64(),
        "added": pa.bool_(),
        **dict.fromkeys(("feature", *EXTRAS), pa.string()),
    }
)

_PARTS = {"train": TRAIN, "training": TRAIN, "test": TEST}
_PARTS |= dict.fromkeys(("valid", "validation", "val", "dev"), VALID)

_NO_ID = ("auto", "null", "None", "nan")

Review = dict[str, Any]


class ReviewReader:
    """Reads the file twice: first to learn how it writes things, then to yield `PARSED` batches.

    A review that names nobody is its own author.
    """

    def __init__(
        self,
        rows: Rows,
        config: DataConfig,
        seed: int,
        reject: Reject,
        erased: Erased,
        known: Known,
    ) -> None:
        self._rows, self._seed, self._reject = rows, seed, reject
        self._erased, self._known, found = erased, known, rows.candidates
        if "item" not in found and (why := rows.layout.get("without_items")):
            raise UserError(f"{rows.source}: no column of items. {why}")
        rated = config.scale and config.scale != UNRATED
        rows.require(
            [
                "item",
                *["text"] * found.keys().isdisjoint(("pros", "cons")),
                *["rating"] * bool(rated),
            ],
            (
                "user",
                "rating",
                "time",
                "review_id",
                "split",
                "feature",
                "status",
                "parent",
                *EXTRAS,
            ),
        )
        self._items = Items(rows, config, known)
        self._people = People(rows, found.get("user", []), config, known)
        self._texts = Texts(rows, self._items.columns[0], config.cite_headlines)
        self._publication, self._moment = Publication(rows, config), choose_moment(rows, "reviews")
        self._clock = Clock(str(rows.source), config.dates)
        plain = ["review_id", "split", "feature", *["rating"] * (config.scale != UNRATED)]
        self._plain = {role: found[role][0] for role in plain if role in found}
        self._ids = Identities(self._plain.get("review_id", ""), "thing", _NO_ID, known.reviews)
        self._earlier = _earlier_columns(rows)
        self._may_have_been_nameless = (
            "user" not in roles(rows.header, {}) or "user" in rows.source.columns
        )
        self.unread_times = self.erased = self.nameless = 0
        self.warnings: list[str] = []
        self.suffix = self._survey()

    @property
    def columns(self) -> dict[str, list[str]]:
        found = {"item": self._items.columns[:1], "parent": self._items.columns[1:]}
        found |= self._texts.columns | {"user": self._people.columns}
        found |= {role: [name] for role, name in self._plain.items()}
        found["time"] = self._moment.columns if self._moment else []
        found["status"] = self._publication.statuses
        return {role: names for role, names in found.items() if names}

    @property
    def notes(self) -> dict[str, Any]:
        """For the stage's counts, which hold no review's words or author."""
        warnings = [*self._rows.remarks.warnings, *self.warnings, *self._clock.warnings]
        used = {name for names in self.columns.values() for name in names}
        return {
            "other_columns": [name for name in self._rows.header if name not in used],
            "other_items": self._items.others,
            "where": self._rows.where,
            "kept_out": self.erased,
            "unread_times": self.unread_times,
            "nameless": self.nameless,
            "nobody": list(self._people.placeholders),
            "suffix": self.suffix,
            "warnings": warnings,
        }

    def batches(self) -> Iterator[pa.RecordBatch]:
        for batch in self._marked(chain(*self._earlier.values()) if self._remembers else ()):
            self._publication.judge(batch)
            if reviews := list(self._reviews(batch)):
                yield pa.RecordBatch.from_pylist(reviews, PARSED)

    def added(self, table: pa.Table) -> pa.RecordBatch:
        """Rows of `reviews/` that an update has brought."""
        own = {"row": 0, "split": "train", "added": True}
        reviews = (row | own | {"rating": str(row["rating"] or 0)} for row in table.to_pylist())
        return pa.RecordBatch.from_pylist(list(map(self._typed, reviews)), PARSED)

    def _marked(self, more: Iterable[str] = ()) -> Iterator[Batch]:
        names = [name for names in self.columns.values() for name in names]
        for batch in self._rows.batches([*names, *self._publication.columns, *more]):
            self._publication.mark(batch)
            yield batch

    def _survey(self) -> str | None:
        """Returns the suffix that the texts share, if any."""
        rows, item, texts = self._rows, self._items.columns[0], dict[str, str]()
        for batch in self._marked():
            for part in (self._publication, self._items, self._people):
                part.survey(batch)
            if self._ids.column:
                self._ids.survey(batch.kept(self._ids.column))
            if self._moment:
                self._clock.survey(self._moment.cells(batch.cells))
            for name in (
                self._texts.columns.get("text", [])[-1:] if len(texts) < SUFFIX_SAMPLE else ()
            ):
                some = (batch.kept(column)[:SUFFIX_SAMPLE].to_pylist() for column in (name, item))
                texts |= {text: key for text, key in zip(*some, strict=True) if text}
        self._publication.settle()
        self._ids.settle(str(rows.source), flag("review_id", ""))
        self.warnings += [*self._items.settle(), *self._people.settle(), *self._ids.warnings]
        for name in self._people.columns[:1] if not rows.is_given("user") else ():
            if name.lower() == "author" and follows_item(rows, name, item):
                self.warnings.append(
                    f"each item has one {name}. If that is its maker, add {flag('user', '')}"
                )
        return shared_suffix(texts)

    def _reviews(self, batch: Batch) -> Iterator[Review]:
        read = {"user": self._people.read(batch), "item": self._items.read(batch)}
        read |= {role: batch.cells[name] for role, name in self._plain.items()}
        if self._ids.column:
            read["review_id"] = self._ids.read(read["review_id"])
        times = np.full(len(batch.numbers), np.nan)
        if self._moment:
            read["time"] = self._moment.cells(batch.cells)
            times = np.rint(self._clock.read(read["time"]))
        rows = pa.table(read).to_pylist(), pa.table(batch.cells).to_pylist()
        for review, cells, number, fault, time in zip(
            *rows, batch.numbers.tolist(), batch.faults, times.tolist(), strict=True
        ):
            written, nameless = self._texts.of(cells), not review["user"]
            review["user"] = review["user"] or _anonymous(written.body)
            review["text"] = written.text
            if not review.get("review_id"):
                review["review_id"] = digest(review["user"], review["item"], written.body)
            if self._remembers and self._is_kept_out(review, written, cells):
                continue
            if reason := fault or self._fault(review):
                self._reject(number, reason, json.dumps(review, ensure_ascii=False))
                continue
            self.nameless += nameless
            self.unread_times += bool(review.get("time")) and time != time
            known = {"row": number, "time": int(time) if time == time else None, "added": False}
            yield self._typed(review | written.extras | known)

    def _typed(self, review: Review) -> Review:
        return review | {
            "rating": parse_rating(review.get("rating", "0")),
            "part": _PARTS[review.get("split", "train").lower()],
            "id_hash": hash64(review["review_id"]),
            "text_hash": hash64(hashed_form(review["text"])),
            "draw": hash64(f"{self._seed}\0{review['user']}\0{review['item']}"),
        }

    def _fault(self, review: Review) -> str | None:
        for role in ("item", "text", "rating"):
            if review.get(role) == "":
                return f"no {role}"
        if (rating := parse_rating(review.get("rating", "0"))) is None:
            return "rating is not a number"
        if "rating" in review and f"{rating:g}" == self._rows.layout.get("unrated"):
            return "no rating"
        if any(len(review[role]) > MAX_ID for role in ("user", "item", "review_id")):
            return f"id is over {MAX_ID:,} characters"
        if len(review["text"]) > MAX_TEXT:
            return f"text is over {MAX_TEXT:,} characters"
        if review.get("split", "train").lower() not in _PARTS:
            return "split is not train, valid or test"
        return None

    @property
    def _remembers(self) -> bool:
        return bool(self._erased) or self._known.reviews != ()

    def _is_kept_out(self, review: Review, written: Written, cells: dict[str, str]) -> bool:
        """Whether it was erased under any reading. If the workspace has it, it gets that id."""
        read = {role: {cells[n] for n in names} - {""} for role, names in self._earlier.items()}
        texts = read["text"] | {written.text, written.body, *self._texts.either(cells)}
        texts |= {self._rows.remarks.merged.get(text, text) for text in texts}
        users = read["user"] | {review["user"]}
        if self._may_have_been_nameless:
            users |= set(map(_anonymous, texts))
        items = read["item"] | {review["item"]}
        items |= {self._known.parents.get(item, item) for item in items}
        ids = read["review_id"] | {digest(*one) for one in product(users, items, texts)}
        if self._erased.holds_any(ids | {review["review_id"]}, users, texts):
            self.erased += 1
            return True
        review["review_id"] = next(
            (id_ for id_ in sorted(ids) if id_ in self._known.reviews), review["review_id"]
        )
        return False


def _earlier_columns(rows: Rows) -> dict[str, list[str]]:
    """Each column that an earlier release, or other flags, may have taken for a role."""
    found: dict[str, list[str]] = {role: [] for role in ("item", "user", "text", "review_id")}
    also = {"parent": "item", "pros": "text", "cons": "text"}
    for given in (rows.source.columns, {}):
        for role, names in candidates(rows.header, given, "reviews").items():
            found.get(also.get(role, role), []).extend(names)
        for role, name in roles(rows.header, given).items():
            found.get(role, []).append(name)
    return {
        role: [*filter(rows.is_flat, names), *filter(None, map(rows.raw.get, names))]
        for role, names in found.items()
    }


def _anonymous(text: str) -> str:
    return f"{ANONYMOUS}{hash64(hashed_form(text)):016x}"
