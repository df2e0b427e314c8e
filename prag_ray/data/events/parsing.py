"""Reads a log of events into sessions, each in the order of its times."""

import json
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.read.source import Source
from prag_ray.data.read.streams import Reject
from prag_ray.data.read.times import Clock
from prag_ray.data.storage.tables import text_of
from prag_ray.errors import UserError

_ROLES = ("session", "user", "item", "time")


class Events(NamedTuple):
    """`table` has `session`, `item`, `time` (ms) and perhaps `user`, a session at a time.

    Sessions come in the order in which the file first names them.
    """

    table: pa.Table
    columns: dict[str, str]


def codes(ids: pa.ChunkedArray) -> np.ndarray:
    """A number for each id, in the order of first appearance."""
    return ids.combine_chunks().dictionary_encode().indices.to_numpy()


def read_events(
    source: Source, dates: str, idle_minutes: float, reject: Reject, asking: bool = False
) -> Events:
    """When `asking` for recommendations, times are optional and a session may have no item."""
    with source.open(reject, dates) as batches:
        columns = source.find(batches.schema.names, ("item",), ("session", "user", "time"))
        needed = ["session" if "session" in columns or "user" not in columns else "user"]
        needed += [] if asking else ["item"]
        needed += ["time"] if "time" in columns or "user" in needed or not asking else []
        source.find(batches.schema.names, needed)
        chunks = [
            pa.table({r: pc.utf8_trim_whitespace(text_of(batch[c])) for r, c in columns.items()})
            for batch in batches
        ]
    if not any(pc.any(pc.not_equal(column, "")).as_py() for chunk in chunks for column in chunk):
        raise UserError(f"{source}: no rows. Give a row for each event.")
    table = pa.concat_tables(chunks)
    empty = {role: np.asarray(pc.equal(table[role], "")) for role in columns}
    times = np.zeros(len(table))
    if "time" in columns:
        times = Clock(str(source), dates).read_all(table["time"])
        times[asking & empty["item"]] = 0
    faults = {f"no {role}": empty[role] & (role != "time" or np.isnan(times)) for role in needed}
    faults["time cannot be read"] = np.isnan(times)
    good = ~np.all(list(empty.values()), axis=0)
    for reason, faulty in faults.items():
        if faulty[good].all():
            raise UserError(
                f"{source}: no usable event ({reason}). Check the columns, and name any "
                "other with --column ROLE=NAME."
            )
        rows = np.flatnonzero(faulty & good)
        for row, cells in zip(rows.tolist(), table.take(rows).to_pylist(), strict=True):
            reject(row + 1, reason, json.dumps(cells, ensure_ascii=False))
        good &= ~faulty
    table = table.select([role for role in _ROLES[:3] if role in columns])
    table = table.append_column("time", pa.array(times)).filter(good)
    if "session" in columns:
        return Events(in_order(table, "session"), columns)
    return Events(_cut_when_idle(in_order(table, "user"), idle_minutes), columns)


def in_order(events: pa.Table, owner: str) -> pa.Table:
    """By owner, then by time. Ties keep their order."""
    return events.take(np.lexsort((events["time"].to_numpy(), codes(events[owner]))))


def _cut_when_idle(events: pa.Table, minutes: float) -> pa.Table:
    """Names each user's sessions `USER#1`, `USER#2` and so on."""
    users = codes(events["user"])
    new = np.diff(users, prepend=-1) != 0
    begun = np.cumsum(new | (np.diff(events["time"].to_numpy(), prepend=0) > minutes * 60_000))
    numbers = pa.array(begun - begun[new][users] + 1).cast(pa.large_string())
    names = pc.binary_join_element_wise(events["user"], numbers, pa.scalar("#", numbers.type))
    return events.append_column("session", names)
