"""Which events are kept, and in which part. It works on numbers, and writes the log's index."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from prag_ray.data.config import TYPES, EventsConfig
from prag_ray.data.events.sessions import NOBODY
from prag_ray.data.splits import SPLITS, TEST, TRAIN, VALID
from prag_ray.data.storage.crew import Crew
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.spools import Spool, fetch
from prag_ray.data.storage.tables import numbered
from prag_ray.errors import UserError

HELD_OUT = 0.1
CHECKOUT = 30 * 60_000  # milliseconds that an order's lines may lie apart
LONG_SESSION = 1000  # events, beyond which a session is hardly one shopper's
TIMES_MEDIAN = 50  # and that, where all sessions are long


class Gathered(NamedTuple):
    """Whole sessions, one after the other.

    `keys` has each event's `item`, `time` and perhaps `user` and `type`, in few bytes. `sessions`
    has the `length` of each, and its `first` and `row` as in `visits`.
    """

    events: Spool
    keys: Spool
    sessions: Spool


class Outcome(NamedTuple):
    """`places` has, for each piece, the `place` of each event in the log, or −1."""

    places: list[Spool]
    sizes: list[int]  # events in each part
    counts: dict[str, Any]


class _Log:
    """The events, of which `kept` are left."""

    def __init__(self, pieces: Sequence[Gathered]) -> None:
        self.keys = pa.concat_tables(piece.keys.read() for piece in pieces)
        self._sessions = pa.concat_tables(piece.sessions.read() for piece in pieces)
        lengths = self._sessions["length"].to_numpy()
        self.session = np.arange(len(lengths), dtype=np.int32).repeat(lengths)
        self.names, self.item = numbered(self.keys["item"])
        self.time, self.kept = self.keys["time"].to_numpy(), np.ones(len(self.keys), bool)
        self.dropped: dict[str, int] = {}

    def drop(self, events: np.ndarray, reason: str) -> None:
        if count := int((events & self.kept).sum()):
            self.dropped[reason] = self.dropped.get(reason, 0) + count
            self.kept &= ~events

    def drop_lone(self, among: np.ndarray | bool = True) -> None:
        self.drop((self.lengths() < 2)[self.session] & among, "alone in its session")

    def lengths(self, among: np.ndarray | bool = True) -> np.ndarray:
        return np.bincount(self.session[self.kept & among], minlength=len(self._sessions))

    def item_counts(self, among: np.ndarray | bool = True) -> np.ndarray:
        return np.bincount(self.item[self.kept & among], minlength=len(self.names))

    def oldest_first(self) -> np.ndarray:
        """The sessions that are left, in the order of their last times."""
        left = np.flatnonzero(lengths := self.lengths())
        ends = self.time[self.kept][np.cumsum(lengths)[left] - 1]
        ties = (self._sessions[name].to_numpy()[left] for name in ("row", "first"))
        return left[np.lexsort((*ties, ends))]

    def events_of(self, sessions: np.ndarray) -> np.ndarray:
        """Those that are kept, in that order."""
        lengths = self.lengths()
        starts, lengths = (np.cumsum(lengths) - lengths)[sessions], lengths[sessions]
        among_kept = (starts - np.cumsum(lengths) + lengths).repeat(lengths)
        return np.flatnonzero(self.kept)[among_kept + np.arange(len(among_kept))]


def apply_protocol(
    events: Sequence[Gathered],
    tests: Sequence[Gathered],
    config: EventsConfig,
    split: bool,
    crew: Crew,
    out: Location,
) -> Outcome:
    """Only a log from which a test part is cut loses lone events and rare items."""
    log, own = _Log(pieces := [*events, *tests]), sum(piece.keys.rows for piece in events)
    counts = _drop_crawlers(log, config.max_session) | {"too_small": False}
    parts = np.full(len(log.lengths()), TRAIN, np.int8)
    parts[log.session[own:]] = TEST
    if is_cut := split and not tests:
        log.drop_lone()
        rare = (log.item_counts() < config.min_item_events)[log.item]
        counts["too_small"] = not (log.lengths(~rare) > 1).any()
        if not counts["too_small"]:
            log.drop(rare, f"item seen under {config.min_item_events} times")
            log.drop_lone()
    order = log.oldest_first()
    for part in (TEST, VALID) if is_cut else (VALID,):
        rest = order[parts[order] == TRAIN]
        parts[rest[len(rest) - int(len(rest) * HELD_OUT) :]] = part
    if not (log.lengths()[parts == TRAIN] > 1).any():
        causes = "".join(f"; {count:,} dropped: {reason}" for reason, count in log.dropped.items())
        raise UserError(
            f"No training session has two events{causes}. Name the column of sessions with "
            "--column session=NAME or, where users are cut when idle, raise events.idle_minutes."
        )
    tested = (parts == TEST)[log.session]
    seen = log.item_counts(~tested) > 0
    if (unseen := log.kept & ~seen[log.item]).any():
        rows = log.events_of(order[log.lengths(unseen)[order] > 0])
        whole = fetch([piece.events for piece in pieces], rows)
        whole = whole.group_by("session", use_threads=False).aggregate([("item", "list")])
        (out / "unseen.parquet").write_table(whole)
    log.drop(unseen, "test item unseen in training")
    log.drop_lone(tested)

    order = order[log.lengths()[order] > 0]
    order = order[np.argsort(parts[order], kind="stable")]
    rows, lengths, parts = log.events_of(order), log.lengths()[order], parts[order]
    starts, codes = np.append(0, np.cumsum(lengths)), (np.cumsum(seen) - 1).astype(np.int32)
    index = {"starts": starts, "items": codes[log.item[rows]], "parts": parts}
    if "type" in log.keys.column_names:
        index["types"] = log.keys["type"].to_numpy()[rows]
        spans = log.time[rows[starts[1:] - 1]] - log.time[rows[starts[:-1]]]
        if _are_orders(index["types"], spans[lengths > 1]):
            index["orders"] = np.ones(1, bool)
    if "user" in log.keys.column_names:
        index["users"] = _write_users(log, own, out)[rows[starts[1:] - 1]]
    (out / "index.safetensors").write_arrays(index)
    (out / "items.parquet").write_table(pa.table({"item": log.names.filter(seen)}))

    places = np.full(len(log.kept), -1)
    places[rows] = np.arange(len(rows))
    edges = pairwise(np.cumsum([0, *(piece.keys.rows for piece in pieces)]))
    return Outcome(
        [crew.spool(pa.table({"place": places[start:stop]})) for start, stop in edges],
        [int(lengths[parts == code].sum()) for code in range(len(SPLITS))],
        {
            "events": len(rows),
            "sessions": len(order),
            "items": int(seen.sum()),
            **{name: int((parts == code).sum()) for code, name in enumerate(SPLITS)},
            "dropped": log.dropped,
            "orders": "orders" in index,
            "long_sessions": int((lengths > LONG_SESSION).sum()),
            "longest_session": int(lengths.max()),
            **counts,
        },
    )


def _drop_crawlers(log: _Log, limit: int | None) -> dict[str, Any]:
    """They buy nothing, so without a `limit` even the largest order stays."""
    lengths = log.lengths()
    if not limit and "type" in log.keys.column_names:
        lengths = log.lengths(log.keys["type"].to_numpy() != TYPES.index("purchase"))
    usual = np.median(several) if len(several := lengths[lengths > 1]) else 0
    limit = limit or max(LONG_SESSION, int(TIMES_MEDIAN * usual))
    log.drop((lengths > limit)[log.session], f"in a session of over {limit:,} events")
    over = lengths[lengths > limit]
    return {"crawlers": len(over), "max_session": limit, "longest_crawl": int(over.max(initial=0))}


def _are_orders(types: np.ndarray, spans: np.ndarray) -> bool:
    """Purchases that a session spreads over days do have an order."""
    return bool((types == TYPES.index("purchase")).all() and (spans <= CHECKOUT).mean() > 0.8)


def _write_users(log: _Log, own: int, out: Location) -> np.ndarray:
    """Each user's items in the first `own` events, dropped or not. Returns each event's user."""
    names, user = numbered(log.keys["user"])
    named = (user[:own] > 0) | (names[0].as_py() != "")
    pairs = np.unique(user[:own][named].astype(np.int64) << 32 | log.item[:own][named])
    users, starts = np.unique(pairs >> 32, return_index=True)
    had = log.names.take(pairs & 0xFFFFFFFF)
    items = pa.ListArray.from_arrays(np.append(starts, len(pairs)), had)
    (out / "users.parquet").write_table(pa.table({"user": names.take(users), "item_list": items}))
    codes = np.full(len(names), NOBODY, np.int32)
    codes[users] = np.arange(len(users))
    return codes[user]
