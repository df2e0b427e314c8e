"""Reads a log of events into sessions, each in the order of its times."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.cells.identities import Identities, mapped
from prag_ray.data.cells.ids import Items, Known, People, first_given, flag
from prag_ray.data.cells.moments import choose_moment
from prag_ray.data.cells.rows import UNCHOSEN, Batch, Rows
from prag_ray.data.conditions import amount
from prag_ray.data.config import DataConfig, EventsConfig
from prag_ray.data.events.types import BLANK, IGNORE, MAX_TYPES, Types, usual_kind
from prag_ray.data.events.visits import OPTIONAL, Visits, as_filed, filled, into_sessions
from prag_ray.data.read.columns import SEVERAL, plain
from prag_ray.data.read.rejects import Rejects, reasons, replay
from prag_ray.data.read.source import Source
from prag_ray.data.read.streams import Reject
from prag_ray.data.read.times import Clock
from prag_ray.data.storage.crew import Crew, or_alone
from prag_ray.data.storage.spools import Spool
from prag_ray.data.storage.spread import Dealt, Spread
from prag_ray.data.storage.tables import large
from prag_ray.errors import UserError

CANCELLED = "cancelled or returned"
NOBODY = "names nobody"
NO_INTEREST = "type shows no interest"


class Events(NamedTuple):
    """`table` has `session`, `item`, `time` (ms) and perhaps `user` and `type`.

    It holds a session at a time, in the order in which the file first names them.
    """

    table: pa.Table
    counts: dict[str, Any]


class Read(NamedTuple):
    """`rejected` has the bad rows of each piece."""

    visits: Visits
    counts: dict[str, Any]
    rejected: list[Spool]


def read_events(
    source: Source,
    data: DataConfig,
    config: EventsConfig,
    reject: Reject,
    known: Known | None = None,
    asking: bool = False,
) -> Events:
    """In memory. When `asking` for lists, times are optional and a session may have no item."""
    with or_alone() as crew:
        read = read_visits(source, data, config, known or Known(), crew, reject, asking)
        table = pa.concat_tables(part() for part in read.visits.spread.parts)
        return Events(as_filed(table), read.counts)


def read_visits(
    source: Source,
    data: DataConfig,
    config: EventsConfig,
    known: Known,
    crew: Crew,
    reject: Reject | None = None,
    asking: bool = False,
) -> Read:
    """`reject` is told of the bad rows as well."""
    with Rows.of(source, "events", reject, data.dates, crew) as rows:
        reader = _Reader(rows, data, config, known, asking)
        dealt, rejected = reader.parse()
    if reject:
        for spool in rejected:
            replay(spool, reject)
    if not (events := sum(piece.spool.rows for piece in dealt)):
        raise _no_event(source, reader.faults)
    faults = reasons(rows.remarks.broken) + reader.faults
    counts = reader.counts | {"rejected": dict(faults), "rows": events + faults.total()}
    minutes = None if config.from_reviews else config.idle_minutes
    named, apart = "session" in reader.schema.names, not rows.layout.get("as_published")
    columns = [name for name in OPTIONAL if name in reader.schema.names]
    visits = into_sessions(Spread.of(crew, dealt), reader.key, columns, named, apart, minutes)
    return Read(visits, counts, rows.remarks.broken + rejected)


class _Reader:
    """Reads the file twice: first to learn how it writes things. An order is a session."""

    def __init__(
        self, rows: Rows, data: DataConfig, config: EventsConfig, known: Known, asking: bool
    ) -> None:
        self._rows, self._asking, found = rows, asking, rows.candidates
        rows.require(["item"], ("session", "user", "visitor", "order", "time", "type", "quantity"))
        self._one = {
            r: name for r in ("type", "quantity", "status") if (name := rows.first_filled(r))
        }
        if config.from_reviews and not rows.is_given("type"):
            self._one.clear()
        if (name := self._one.get("type")) and not rows.is_given("type"):
            values = pc.unique(rows.sample(name))
            if not 0 < len(values) <= MAX_TYPES:
                del self._one["type"]
        self._is_orders = not config.from_reviews and _has_orders(rows)
        self._owner = "session" if "session" in found else "order" if self._is_orders else None
        if config.from_reviews:
            found |= {r: n for r, n in rows.as_table("reviews").items() if r in ("user", "time")}
        if not self._owner and found.keys().isdisjoint(("user", "visitor")):
            rows.require(["session"])
        if not asking or not (self._owner or config.from_reviews):
            rows.require(["time"])
        column = (rows.first_filled(self._owner) or "") if self._owner else ""
        self._sessions = Identities(column, "session", data.nobody)
        visitors = (
            found.get("visitor", [])[:1]
            if not rows.is_given("user") or rows.is_given("visitor")
            else []
        )
        users = [name for name in found.get("user", []) if name not in visitors]
        users[1:] = [name for name in users[1:] if config.from_reviews or plain(name) != "author"]
        self._people = {
            "user": People(rows, users, data, known),
            "visitor": People(rows, visitors, data, known),
        }
        self._items, self._types = Items(rows, data, known), Types(config)
        self._moment, self._clock = (
            choose_moment(rows, "events"),
            Clock(str(rows.source), data.dates),
        )
        self._cancelled, self.faults = Counter[str](), Counter[str]()
        self._warnings = self._survey()

    @property
    def columns(self) -> dict[str, list[str]]:
        found = {self._owner: [self._sessions.column]} if self._owner else {}
        found |= {"item": self._items.columns[:1], "parent": self._items.columns[1:]}
        found |= {role: people.columns for role, people in self._people.items()}
        found["time"] = self._moment.columns if self._moment else []
        found |= {role: [name] for role, name in self._one.items()}
        return {role: names for role, names in found.items() if names}

    @property
    def counts(self) -> dict[str, Any]:
        warnings = [*self._rows.remarks.warnings, *self._warnings, *self._clock.warnings]
        return {
            "columns": {role: SEVERAL.join(names) for role, names in self.columns.items()},
            "other_items": self._items.others,
            "where": self._rows.where,
            "types": self._types.taken,
            "nobody": [id_ for people in self._people.values() for id_ in people.placeholders],
            "warnings": warnings + self._types.warnings,
            "left_out": self.faults.total() if self._asking else 0,
        }

    @property
    def key(self) -> str:
        """The column by which events must meet first."""
        return next(name for name in ("visitor", "session", "user") if name in self.schema.names)

    @property
    def schema(self) -> pa.Schema:
        people = [bool(self._people[role].columns) for role in ("user", "visitor")]
        has = {"item": True, "session": self._owner, "type": "type" in self._one or self._is_orders}
        has |= {"user": any(people), "owner": any(people) and self._owner, "visitor": all(people)}
        texts = {name: pa.large_string() for name in has if has[name]}
        return pa.schema(texts | {"time": pa.float64(), "row": pa.int64(), "first": pa.int64()})

    def parse(self) -> tuple[list[Dealt], list[Spool]]:
        """The events and the bad rows."""

        def parse(batches: Iterator[Batch]) -> tuple[pa.Table, list[Spool]]:
            reject = Rejects()
            table = pa.Table.from_batches([self._events(b, reject) for b in batches], self.schema)
            return table, reject.spooled(self._rows.crew)

        tallies = [self.faults, self._clock.unknown_zones]
        dealt, rejected = self._rows.deal(parse, self.key, self._names, tallies)
        return dealt, list(chain(*rejected))

    @property
    def _names(self) -> list[str]:
        return list(chain(*self.columns.values()))

    def _events(self, batch: Batch, reject: Reject) -> pa.RecordBatch:
        read, bad = self._read(batch), batch.aside
        self.faults.update(faults := batch.faults[bad])
        cells = pa.record_batch(dict(sorted(batch.cells.items()))).filter(bad).to_pylist()
        for number, fault, row in zip(batch.numbers[bad].tolist(), faults, cells, strict=True):
            if not (self._asking and fault in (NOBODY, UNCHOSEN)):
                reject(number, fault, json.dumps(row, ensure_ascii=False))
        read["owner"] = first_given([read["visitor"], read["user"]])
        if self.key != "visitor":
            read["user"] = read["owner"]
        read |= {"row": batch.numbers, "first": batch.numbers}
        return pa.record_batch([read[name] for name in self.schema.names], self.schema).filter(~bad)

    def _survey(self) -> list[str]:
        every = [*self._items.ids, *chain(*(people.ids for people in self._people.values()))]
        every += [self._sessions] * bool(self._owner)

        def survey(batches: Iterator[Batch]) -> None:
            for batch in batches:
                for ids in every:
                    ids.survey(batch.kept(ids.column))
                if self._moment:
                    self._clock.survey(self._moment.cells(batch.cells))
                if "type" in self._one:
                    self._types.count(batch.kept(self._one["type"]))
                if "status" in self._one and self._owner == "order":  # often on its first line only
                    orders = batch.cells[self._sessions.column].filter(self._is_undone(batch))
                    self._cancelled.update(orders.to_pylist())

        tallies: list[Counter[Any]] = [self._clock.signs, self._types.found, self._cancelled]
        list(self._rows.each(survey, self._names, [*tallies, *chain(*(i.tallies for i in every))]))
        self._undone = pa.array(list(self._cancelled), pa.large_string())
        self._cancelled.clear()
        self._sessions.settle(str(self._rows.source), flag(self._owner or "", ""), self._rows.sizes)
        of_people = [w for role, people in self._people.items() for w in people.settle(role)]
        return [*self._items.settle(), *of_people, *self._sessions.warnings]

    def _is_undone(self, batch: Batch) -> pa.Array:
        def kind(status: str) -> str:
            return "" if "partial" in status.lower() else usual_kind(status)

        return pc.equal(mapped(batch.cells[self._one["status"]], kind), IGNORE)

    def _read(self, batch: Batch) -> dict[str, Any]:
        read = {"item": self._items.read(batch), "time": np.zeros(len(batch.numbers))}
        read |= {role: people.read(batch) for role, people in self._people.items()}
        if self._owner:
            read["session"] = self._sessions.read(batch.cells[self._sessions.column])
        if "type" in self._one:
            read["type"] = self._types.kinds(batch.cells[self._one["type"]])
        elif self._is_orders:
            read["type"] = pa.repeat(large("purchase"), len(batch.numbers))
        for rows, reason in self._without_interest(batch, read):
            if self._asking:  # the session still gets a list
                read["item"] = pc.if_else(rows, "", read["item"])
            else:
                batch.set_aside(rows, reason)

        role, owners = "session", read.get("session")
        if owners is None:
            role, owners = "user", first_given([read["user"], read["visitor"]])
        if self._asking:
            names = [self._sessions.column] if self._owner else self.columns.get("user", [])
            for name in (*names, *self.columns.get("visitor", [])):
                written = pc.not_equal(batch.cells[name], "")
                batch.set_aside(pc.and_(pc.equal(owners, ""), written), NOBODY)
        batch.set_aside(pc.equal(owners, ""), f"no {role}")
        no_item = np.asarray(pc.equal(read["item"], ""), bool)
        batch.set_aside(no_item & (not self._asking), "no item")
        if self._moment:
            cells = self._moment.cells(batch.cells)
            read["time"] = self._clock.read(cells)
            read["time"][no_item & np.isnan(read["time"])] = 0
            unread = np.isnan(read["time"])
            batch.set_aside(unread & np.asarray(pc.equal(cells, ""), bool), "no time")
            batch.set_aside(unread, "time cannot be read")
        return read

    def _without_interest(self, batch: Batch, read: dict[str, Any]) -> Iterator[tuple[Any, str]]:
        """Rows, with why."""
        if "type" in self._one:
            names = batch.cells[self._one["type"]]
            for name in pc.unique(names.filter(pc.equal(read["type"], IGNORE))).to_pylist():
                yield pc.equal(names, name), f"{NO_INTEREST} ({name or BLANK})"
        if "status" in self._one:
            yield self._is_undone(batch), CANCELLED
        if len(self._undone):
            yield pc.is_in(batch.cells[self._sessions.column], self._undone), CANCELLED
        if "quantity" in self._one:
            signs = mapped(batch.cells[self._one["quantity"]], _sign)
            viewed = pc.equal(read["type"], "view") if "type" in read else True
            yield pc.or_(pc.equal(signs, "-"), pc.and_not(pc.equal(signs, "0"), viewed)), CANCELLED


def _has_orders(rows: Rows) -> bool:
    """Beside a user, an id that no two lines share is a line's own, and one of many a place."""
    if not (name := rows.first_filled("order")) or rows.is_given("order"):
        return bool(name)
    orders, user = rows.sample(name), rows.first_filled("user")
    if len(orders) <= 0.9 * len(rows.top(name)):
        return False
    if not user:
        return True
    shared = filled(rows.top(user), rows.top(name))[1]
    return len(pc.unique(orders)) < len(orders) and shared.mean() < 0.1


def _sign(cell: str) -> str:
    number = amount(cell)
    return "+" if number is None or number > 0 else "-" if number else "0"


def _no_event(source: Source, faults: Counter[str]) -> UserError:
    if not faults:
        return UserError(f"{source}: no rows. Give a row for each event.")
    causes = ", ".join(f"{count:,} × {reason}" for reason, count in faults.most_common(5))
    mends = ["Check the columns, and name any other with --column ROLE=NAME"]
    if any(reason.startswith(NO_INTEREST) for reason in faults):
        mends.append("Say which types count with --set events.types=TYPE=view")
    if UNCHOSEN in faults:
        mends.append("A --where that starts with reviews: or items: leaves the events alone")
    return UserError(f"{source}: no usable event ({causes}). {'. '.join(mends)}.")
