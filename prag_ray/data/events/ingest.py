"""Filters and splits a log of events, and writes it as an `EventLog`."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.config import TYPES, EventsConfig
from prag_ray.data.events.sessions import NOBODY, Sessions
from prag_ray.data.events.visits import codes
from prag_ray.data.splits import SPLITS, TEST, TRAIN, VALID
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.errors import UserError

HELD_OUT = 0.1
CHECKOUT = 30 * 60_000  # milliseconds that an order's lines may lie apart
LONG_SESSION = 1000  # events, beyond which a session is hardly one shopper's


def write_log(
    events: pa.Table, tests: pa.Table | None, config: EventsConfig, split: bool, out: Location
) -> dict[str, Any]:
    """Only a log from which a test part is cut is filtered. Tables are as in `Events`."""
    dropped: dict[str, int] = {}

    def keep(table: pa.Table, kept: np.ndarray, reason: str) -> pa.Table:
        if not kept.all():
            dropped[reason] = dropped.get(reason, 0) + int((~kept).sum())
        return table.filter(kept)

    def without_lone(table: pa.Table) -> pa.Table:
        return keep(table, _company(table["session"]) > 1, "alone in its session")

    if "user" in events.column_names:
        (out / "users.parquet").write_table(had := _had(events))
    too_small = False
    if tests is None and split:
        events, least = without_lone(events), config.min_item_events
        common = _company(events["item"]) >= least
        if not (too_small := not (_company(events.filter(common)["session"]) > 1).any()):
            events = without_lone(keep(events, common, f"item seen under {least} times"))
        events, tests = _cut(_oldest_first(events))
    train, valid = _cut(_oldest_first(events))
    if not (_company(train["session"]) > 1).any():
        causes = "".join(f"; {count:,} dropped: {reason}" for reason, count in dropped.items())
        raise UserError(
            f"No training session has two events{causes}. Name the column of sessions with "
            "--column session=NAME or, where users are cut when idle, raise events.idle_minutes."
        )
    items = pc.unique(events["item"]).sort()
    tests = events.slice(0, 0) if tests is None else _oldest_first(tests)
    known = np.asarray(pc.is_in(tests["item"], items))
    if not known.all():
        (out / "unseen.parquet").write_table(_with_unseen(tests, known))
    tests = without_lone(keep(tests, known, "test item unseen in training"))

    columns = [name for name in ("user", "type") if name in events.column_names]
    tables = {TRAIN: train, VALID: valid, TEST: tests}
    lengths = {code: np.bincount(codes(table["session"])) for code, table in tables.items()}
    every = np.concatenate([pc.index_in(t["item"], items).to_numpy() for t in tables.values()])
    sessions = Sessions.of(np.concatenate(list(lengths.values())), every)
    parts = np.repeat(
        np.array(list(lengths), np.int8), [len(of_part) for of_part in lengths.values()]
    )
    index = {"starts": sessions.starts, "items": sessions.items, "parts": parts}
    whole = pa.concat_tables(tables.values(), promote_options="default")
    if "type" in columns:
        kinds = pc.index_in(whole["type"], pa.array(TYPES, whole["type"].type))
        index["types"] = kinds.fill_null(0).to_numpy().astype(np.int8)
        if _are_orders(sessions, index["types"], whole["time"].to_numpy()):
            index["orders"] = np.ones(1, bool)
    if "user" in columns:
        users = whole["user"].take(sessions.starts[1:] - 1)
        index["users"] = pc.index_in(users, had["user"]).fill_null(NOBODY).to_numpy()
    (out / "index.safetensors").write_arrays(index)
    (out / "items.parquet").write_table(pa.table({"item": items}))
    for code, table in tables.items():
        (out / "events" / shard_file(code)).write_table(_published(table, SPLITS[code], columns))
    return {
        "events": len(every),
        "sessions": len(sessions),
        "items": len(items),
        **{SPLITS[code]: len(of_part) for code, of_part in lengths.items()},
        "dropped": dropped,
        "orders": "orders" in index,
        "too_small": too_small,
        "long_sessions": int((sessions.lengths() > LONG_SESSION).sum()),
        "longest_session": int(sessions.lengths().max()),
    }


def _are_orders(sessions: Sessions, types: np.ndarray, times: np.ndarray) -> bool:
    """Purchases that a session spreads over days do have an order."""
    spans = times[sessions.starts[1:] - 1] - times[sessions.starts[:-1]]
    at_once = spans[sessions.lengths() > 1] <= CHECKOUT
    return bool((types == TYPES.index("purchase")).all() and at_once.mean() > 0.8)


def _had(events: pa.Table) -> pa.Table:
    """Each user's items, with those that the protocol will drop or hold out."""
    pairs = events.filter(pc.field("user") != "").group_by(["user", "item"]).aggregate([])
    pairs = pairs.sort_by([("user", "ascending"), ("item", "ascending")])
    return (
        pairs.group_by("user", use_threads=False)
        .aggregate([("item", "list")])
        .select(["user", "item_list"])
        .sort_by("user")
    )


def _with_unseen(tests: pa.Table, known: np.ndarray) -> pa.Table:
    sessions = codes(tests["session"])
    rows = tests.filter(np.isin(sessions, sessions[~known]))
    return rows.group_by("session", use_threads=False).aggregate([("item", "list")])


def _company(ids: pa.ChunkedArray) -> np.ndarray:
    """For each row, the number of rows with its id."""
    numbers = codes(ids)
    return np.bincount(numbers)[numbers]


def _oldest_first(events: pa.Table) -> pa.Table:
    """Sessions in the order of their last times."""
    sessions = codes(events["session"])
    ends = events["time"].to_numpy()[np.cumsum(np.bincount(sessions)) - 1]
    return events.take(np.argsort(ends[sessions], kind="stable"))


def _cut(events: pa.Table) -> tuple[pa.Table, pa.Table]:
    """The earlier sessions, and the last tenth."""
    lengths = np.bincount(codes(events["session"]))
    rows = int(lengths[: len(lengths) - int(len(lengths) * HELD_OUT)].sum())
    return events.slice(0, rows), events.slice(rows)


def _published(events: pa.Table, split: str, columns: list[str]) -> pa.Table:
    def optional(name: str) -> pa.Array:
        if name not in events.column_names:
            return pa.nulls(len(events), pa.string())
        return pc.if_else(pc.equal(events[name], ""), None, events[name]).cast(pa.string())

    return pa.table(
        {
            "session": events["session"].cast(pa.string()),
            "item": events["item"].cast(pa.string()),
            "time": pa.array(events["time"].to_numpy().astype("datetime64[ms]")),
            "split": pa.repeat(split, len(events)),
            **{name: optional(name) for name in columns},
        }
    )
