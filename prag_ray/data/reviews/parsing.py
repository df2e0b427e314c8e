"""Turns a file's rows into typed reviews, and keeps the bad ones aside."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.cells.identities import Identities
from prag_ray.data.cells.ids import Items, Known, People, flag
from prag_ray.data.cells.moments import choose_moment
from prag_ray.data.cells.rows import Batch, Rows
from prag_ray.data.config import MAX_ID, DataConfig
from prag_ray.data.read.rejects import Rejects
from prag_ray.data.read.times import Clock
from prag_ray.data.reviews.erasure import Erased
from prag_ray.data.reviews.names import Memory, anonymous, hashes, review_ids
from prag_ray.data.reviews.passages import hashed_forms
from prag_ray.data.reviews.publication import Publication
from prag_ray.data.reviews.ratings import UNRATED, parse_rating
from prag_ray.data.reviews.texts import EXTRAS, Texts, follows_item, shared_suffix
from prag_ray.data.splits import TEST, TRAIN, VALID
from prag_ray.data.storage.spools import Spool
from prag_ray.data.storage.tables import blanks
from prag_ray.errors import UserError

MAX_TEXT = 100_000  # characters; the longest real reviews have about 30,000
SUFFIX_SAMPLE = 2000

_TEXTS = ("review_id", "text", "feature", *EXTRAS)
_PARTS = {"train": TRAIN, "training": TRAIN, "test": TEST}
_PARTS |= dict.fromkeys(("valid", "validation", "val", "dev"), VALID)

_NO_ID = ("auto", "null", "None", "nan")


class Parsed(NamedTuple):
    """A piece of the file.

    `reviews` are in the order of their items. `keys` has their ids and numbers in the file's
    order, with each one's place `at` among `reviews`. `filled` are the extras that any has.
    """

    reviews: Spool
    keys: Spool
    filled: set[str]


class ReviewReader:
    """Reads the file twice: first to learn how it writes things, then to type its reviews.

    A review that names nobody is its own author.
    """

    def __init__(
        self, rows: Rows, config: DataConfig, seed: int, erased: Erased, known: Known
    ) -> None:
        self._rows, self._seed, found = rows, seed, rows.candidates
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
        self._memory = Memory(rows, erased, known)
        self.counts = Counter(kept_out=0, unread_times=0, nameless=0)
        self.rejected = Counter[str]()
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
            **self.counts,
            "nobody": list(self._people.placeholders),
            "suffix": self.suffix,
            "warnings": warnings,
        }

    def parse(self) -> list[tuple[Parsed | None, list[Spool]]]:
        """Of each piece: its reviews, if any, and its bad rows."""

        def parse(batches: Iterator[Batch]) -> tuple[Parsed | None, list[Spool]]:
            reject = Rejects()
            parsed = self._spooled(self._reviews(batch, reject) for batch in batches)
            self.rejected.update(reject.counts)
            return parsed, reject.spooled(self._rows.crew)

        tallies = [self.counts, self.rejected, self._clock.unknown_zones]
        return list(self._rows.each(parse, [*self._names, *self._memory.columns], tallies))

    def added(self, tables: Iterable[pa.Table]) -> Iterator[Parsed]:
        """Rows of `reviews/` that an update has brought."""
        for table in tables:
            cells = {name: table[name].combine_chunks() for name in table.column_names}
            cells |= {"rating": cells["rating"].fill_null(0), "row": np.zeros(len(table), int)}
            cells["part"] = np.full(len(table), TRAIN, np.int8)
            yield from filter(None, [self._spooled([self._typed(cells, added=True)])])

    @property
    def _names(self) -> list[str]:
        return [*(n for names in self.columns.values() for n in names), *self._publication.columns]

    def _survey(self) -> str | None:
        """Returns the suffix that the texts share, if any."""
        rows, item, texts = self._rows, self._items.columns[0], dict[str, str]()
        every = [*self._items.ids, *self._people.ids, *[self._ids] * bool(self._ids.column)]
        bodies = self._texts.columns.get("text", [])[-1:]

        def survey(batches: Iterator[Batch]) -> dict[str, str]:
            sample = dict[str, str]()
            for batch in batches:
                self._publication.survey(batch)
                for ids in every:
                    ids.survey(batch.kept(ids.column))
                if self._moment:
                    self._clock.survey(self._moment.cells(batch.cells))
                for name in bodies if len(sample) < SUFFIX_SAMPLE else ():
                    some = pc.unique(cells := batch.kept(name))[: SUFFIX_SAMPLE + 1]
                    items = batch.kept(item).take(pc.index_in(some, cells))
                    _fill(sample, zip(some.to_pylist(), items.to_pylist(), strict=True))
            return sample

        tallies = [tally for ids in every for tally in ids.tallies] + self._publication.tallies
        for sample in rows.each(survey, self._names, [*tallies, self._clock.signs]):
            _fill(texts, sample.items())
        self._publication.settle()
        self._ids.settle(str(rows.source), flag("review_id", ""))
        self.warnings += [*self._items.settle(), *self._people.settle(), *self._ids.warnings]
        for name in self._people.columns[:1] if not rows.is_given("user") else ():
            if name.lower() == "author" and follows_item(rows, name, item):
                self.warnings.append(
                    f"each item has one {name}. If that is its maker, add {flag('user', '')}"
                )
        return shared_suffix(texts)

    def _reviews(self, batch: Batch, reject: Rejects) -> pa.Table:
        self._publication.judge(batch)
        read = {"user": self._people.read(batch), "item": self._items.read(batch)}
        read |= {role: batch.cells[name] for role, name in self._plain.items()}
        times = np.full(len(batch.numbers), np.nan)
        if self._moment:
            read["time"] = self._moment.cells(batch.cells)
            times = np.rint(self._clock.read(read["time"]))
        written, nameless = self._texts.of(batch), blanks(read["user"])
        read["text"] = written.text
        read["user"] = _filled(read["user"], lambda rows: anonymous(written.body.filter(rows)))
        own = self._ids.read(read["review_id"]) if self._ids.column else None
        named = pa.record_batch({"user": read["user"], "item": read["item"], "body": written.body})
        read["review_id"] = (
            review_ids(*named)
            if own is None
            else _filled(own, lambda r: review_ids(*named.filter(r)))
        )
        erased = np.zeros(len(times), bool)
        if self._memory:
            texts = [written.text, written.body, *self._texts.either(batch)]
            erased, read["review_id"] = self._memory.recall(batch, read, texts)
        cells = self._checked(batch, read) | written.extras
        bad, good = batch.aside & ~erased, ~batch.aside & ~erased
        shown = pa.table(read).filter(bad).to_pylist()
        for number, fault, row in zip(batch.numbers[bad], batch.faults[bad], shown, strict=True):
            reject(number, fault, json.dumps(row, ensure_ascii=False))
        unread = np.isnan(times) & (~blanks(read["time"]) if self._moment else False)
        self.counts.update(
            kept_out=int(erased.sum()),
            unread_times=int((unread & good).sum()),
            nameless=int((nameless & good).sum()),
        )
        cells["time"] = pa.array(times.astype("datetime64[ms]"))
        kept = pa.record_batch(cells | {"row": batch.numbers})
        kept = kept if good.all() else kept.filter(good)
        return self._typed(dict(zip(kept.column_names, kept, strict=True)), added=False)

    def _checked(self, batch: Batch, read: dict[str, pa.Array]) -> dict[str, Any]:
        """Sets the bad rows aside. Returns the cells, with a number as `rating`, and `part`."""
        for name in filter(read.__contains__, ("item", "text", "rating")):
            batch.set_aside(blanks(read[name]), f"no {name}")
        ratings, parts = np.zeros(len(batch.numbers)), np.full(len(batch.numbers), TRAIN)
        if "rating" in read:
            ratings = _numbers(read["rating"], parse_rating)
            batch.set_aside(np.isnan(ratings), "rating is not a number")
            batch.set_aside(ratings == float(self._rows.layout.get("unrated", "nan")), "no rating")
        for role in ("user", "item", "review_id"):
            batch.set_aside(_are_over(read[role], MAX_ID), f"id is over {MAX_ID:,} characters")
        batch.set_aside(_are_over(read["text"], MAX_TEXT), f"text is over {MAX_TEXT:,} characters")
        if "split" in read:
            parts = _numbers(read["split"], lambda cell: _PARTS.get(cell.lower()))
            batch.set_aside(np.isnan(parts), "split is not train, valid or test")
        return read | {"rating": ratings, "part": np.nan_to_num(parts).astype(np.int8)}

    def _typed(self, cells: dict[str, Any], added: bool) -> pa.Table:
        nothing = pa.nulls(rows := len(cells["item"]), pa.string())
        texts = {
            name: cells.get(name, nothing).cast(pa.string()) for name in ("user", "item", *_TEXTS)
        }
        texts |= {name: pc.if_else(pc.equal(texts[name], ""), None, texts[name]) for name in EXTRAS}
        pairs = pc.binary_join_element_wise(str(self._seed), texts["user"], texts["item"], "\0")
        return pa.table(
            texts
            | {name: cells[name] for name in ("row", "rating", "time", "part")}
            | {
                "id_hash": hashes(texts["review_id"]),
                "text_hash": hashes(hashed_forms(texts["text"])),
                "draw": hashes(pairs),
                "added": np.full(rows, added),
            }
        )

    def _spooled(self, tables: Iterable[pa.Table]) -> Parsed | None:
        if not (found := list(filter(len, tables))):
            return None
        table, crew = pa.concat_tables(found), self._rows.crew
        order = pc.sort_indices(table["item"]).to_numpy()
        keys = table.drop_columns(list(_TEXTS)).append_column("at", pa.array(np.argsort(order)))
        reviews = table.select(["row", "user", "item", "rating", "time", *_TEXTS]).take(order)
        filled = {name for name in EXTRAS if table[name].null_count < len(table)}
        return Parsed(crew.spool(reviews), crew.spool(keys), filled)


def _fill(sample: dict[str, str], texts: Iterable[tuple[str, str]]) -> None:
    for text, item in texts:
        if text and len(sample) < SUFFIX_SAMPLE:
            sample.setdefault(text, item)


def _filled(cells: pa.Array, make: Callable[[np.ndarray], pa.Array]) -> pa.Array:
    """`make` is told which cells are blank, and gives a text for each."""
    blank = blanks(cells)
    return pc.replace_with_mask(cells, blank, make(blank)) if blank.any() else cells


def _numbers(cells: pa.Array, read: Callable[[str], float | None]) -> np.ndarray:
    """NaN where `read` gives None."""
    values = pc.dictionary_encode(cells)
    return np.array(list(map(read, values.dictionary.to_pylist())), float)[
        values.indices.to_numpy()
    ]


def _are_over(cells: pa.Array, characters: int) -> np.ndarray:
    over = np.asarray(pc.binary_length(cells)) > characters
    return np.asarray(pc.utf8_length(cells)) > characters if over.any() else over
