"""Gathers events into sessions. Tables have text columns, where "" is nobody, and `time`."""

from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.cells.ids import first_given

Column: TypeAlias = pa.Array | pa.ChunkedArray


def codes(ids: Column) -> np.ndarray:
    """A number for each id, in the order of first appearance."""
    return np.asarray(pc.index_in(ids, pc.unique(ids)))


def in_order(events: pa.Table, owner: str) -> pa.Table:
    """By owner, then by time. Ties keep their order."""
    return events.take(np.lexsort((events["time"].to_numpy(), codes(events[owner]))))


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


def cut_when_idle(events: pa.Table, minutes: float) -> pa.Table:
    """Names each user's sessions `USER#1`, `USER#2` and so on."""
    events = in_order(events, "user")
    users = codes(events["user"])
    new = np.diff(users, prepend=-1) != 0
    begun = np.cumsum(new | (np.diff(events["time"].to_numpy(), prepend=0) > minutes * 60_000))
    numbers = pa.array(begun - begun[new][users] + 1).cast(pa.large_string())
    names = pc.binary_join_element_wise(events["user"], numbers, pa.scalar("#", numbers.type))
    return events.append_column("session", names)
