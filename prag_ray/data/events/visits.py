"""Gathers events into sessions.

Tables have text columns, where "" is nobody, and `time` in milliseconds. Two numbers keep the
file's order where times are equal: the least `first` of a session orders sessions, and `row` all
else.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.cells.identities import mapped
from prag_ray.data.cells.ids import first_given
from prag_ray.data.storage.spread import Spread
from prag_ray.data.storage.tables import large

Column: TypeAlias = pa.Array | pa.ChunkedArray

OPTIONAL = ("user", "type")
_LATER = 2**48  # rows, more than any file has


class Visits(NamedTuple):
    """Each part has whole sessions, with `item` and those of `OPTIONAL` that are `columns`."""

    spread: Spread
    columns: Sequence[str]

    def with_columns(self, columns: Sequence[str]) -> "Visits":
        def fitted(events: pa.Table) -> pa.Table:
            blank = pa.repeat(large(""), len(events))
            names = ("session", "item", "time", "row", "first", *columns)
            return pa.table({n: events[n] if n in events.column_names else blank for n in names})

        return Visits(self.spread.changed(fitted), columns)

    def without_users(self, are_gone: Callable[[str], bool]) -> "Visits":
        def cleared(events: pa.Table) -> pa.Table:
            return put(events, user=mapped(events["user"], lambda u: "" if are_gone(u) else u))

        spread = self.spread.changed(cleared) if "user" in self.columns else self.spread
        return Visits(spread, self.columns)

    def followed_by(self, other: "Visits") -> "Visits":
        """As if they were one file."""

        def later(events: pa.Table) -> pa.Table:
            return put(events, **{name: pc.add(events[name], _LATER) for name in ("row", "first")})

        columns = [name for name in OPTIONAL if name in (*self.columns, *other.columns)]
        one, two = self.with_columns(columns).spread, other.with_columns(columns).spread
        return Visits(Spread(one.crew, one.parts + two.changed(later).parts).by("session"), columns)


def into_sessions(
    events: Spread,
    key: str,
    columns: Sequence[str],
    named: bool,
    apart: bool,
    minutes: float | None,
) -> Visits:
    """`events` are dealt by `key`, and have an `owner`: the visitor, or else the user.

    If they have sessions that are `named`, those of several owners may be set `apart`. Otherwise
    a user's events are cut after so many idle `minutes`, if at all.
    """
    if key == "visitor":
        events = events.changed(lambda t: put(t, user=people(t["user"], t["visitor"])))
        events = events.by("session" if named else "user")
    if not named:
        events = events.changed(partial(cut_when_idle, minutes=minutes))
    elif "user" in columns:
        if apart:
            events = events.changed(
                lambda t: put(t, session=own_sessions(t["session"], t["owner"]))
            )
            events = events.by("session")
        events = events.changed(lambda t: put(t, user=filled(t["user"], t["session"])[0]))
    return Visits(events, columns).with_columns(columns)


def in_sessions(events: pa.Table) -> tuple[pa.Table, pa.Table]:
    """A session at a time, each by time. Also their `length`, least `first` and least `row`."""
    sessions, order = _in_order(events, "session")
    starts = np.flatnonzero(np.diff(sessions, prepend=-1))
    least = {n: np.minimum.reduceat(events[n].to_numpy()[order], starts) for n in ("first", "row")}
    lengths = np.diff(starts, append=len(order))
    return events.drop_columns(list(least)).take(order), pa.table(least | {"length": lengths})


def as_filed(events: pa.Table) -> pa.Table:
    """A session at a time, in the order in which the file first names them."""
    events, sessions = in_sessions(events)
    firsts = sessions["first"].to_numpy().repeat(sessions["length"])
    return events.take(np.lexsort((events["time"].to_numpy(), firsts)))


def put(events: pa.Table, **columns: Column | np.ndarray) -> pa.Table:
    return pa.table(dict(zip(events.column_names, events.columns, strict=True)) | columns)


def codes(ids: Column) -> np.ndarray:
    """A number for each id, in the order of first appearance."""
    whole = ids.combine_chunks() if isinstance(ids, pa.ChunkedArray) else ids
    return pc.dictionary_encode(whole, null_encoding="encode").indices.to_numpy()


def _in_order(events: pa.Table, owner: str) -> tuple[np.ndarray, np.ndarray]:
    """The owners' codes and the rows, by owner and then by time. Ties keep the file's order."""
    owners = codes(events[owner])
    order = np.lexsort((events["row"].to_numpy(), events["time"].to_numpy(), owners))
    return owners[order], order


def filled(values: Column, groups: Column) -> tuple[Column, np.ndarray]:
    """Each blank gets its group's value, if that has just one. Also the rows whose has more."""
    given = np.asarray(pc.and_(pc.not_equal(values, ""), pc.not_equal(groups, "")), bool)
    group, value, rows = codes(groups), codes(values), np.arange(len(values))
    one = np.full(group.max(initial=0) + 1, -1)
    one[group[given]] = rows[given]
    several = np.zeros(len(one), bool)
    several[group[given & (value != value[one[group]])]] = True
    return values.take(np.where((one[group] < 0) | several[group], rows, one[group])), several[
        group
    ]


def people(users: Column, visitors: Column) -> Column:
    """A visitor who signs in as one user was that user all along. Any other is themselves."""
    return first_given([filled(users, visitors)[0], visitors])


def own_sessions(sessions: Column, owners: Column) -> Column:
    """An id that several visitors have becomes `VISITOR/ID`, as GA4's is only a time."""
    shared = filled(owners, sessions)[1] & np.asarray(pc.not_equal(owners, ""), bool)
    named = pc.binary_join_element_wise(owners, sessions, pa.scalar("/", sessions.type))
    return pc.if_else(shared, named, sessions)


def cut_when_idle(events: pa.Table, minutes: float | None) -> pa.Table:
    """Names each user's sessions `USER#1`, `USER#2` and so on. Uncut, it is just `USER`."""
    if minutes is None:
        return put(events, session=events["user"])
    users, order = _in_order(events, "user")
    events, new = events.take(order), np.diff(users, prepend=-1) != 0
    begun = np.cumsum(new | (np.diff(events["time"].to_numpy(), prepend=0) > minutes * 60_000))
    numbers = pa.array(begun - begun[new][users] + 1).cast(pa.large_string())
    names = pc.binary_join_element_wise(events["user"], numbers, pa.scalar("#", numbers.type))
    firsts = np.minimum.reduceat(events["row"].to_numpy(), np.flatnonzero(new))
    return put(events, session=names, first=firsts[users], row=np.arange(len(events)))
