"""Writes sessions as an `EventLog`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.config import TYPES, EventsConfig
from prag_ray.data.events.protocol import Gathered, apply_protocol
from prag_ray.data.events.visits import Visits, in_sessions
from prag_ray.data.splits import SPLITS
from prag_ray.data.storage.crew import Crew
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.sorting import in_order
from prag_ray.data.storage.spools import Spool
from prag_ray.data.storage.spread import Part, Spread

FILE_EVENTS = 1_000_000


def write_log(
    events: Visits, tests: Visits | None, config: EventsConfig, split: bool, out: Location
) -> dict[str, Any]:
    """Without `tests`, a test part is cut from the events if they are to be `split`."""
    crew, columns = events.spread.crew, events.columns
    gather = partial(_gathered, crew)
    own = list(events.spread.each(gather))
    given = list(tests.with_columns(columns).spread.each(gather)) if tests else []
    outcome = crew.once(partial(apply_protocol, own, given, config, split, crew, out))
    files = [
        (part, number, sum(outcome.sizes[:part]) + first)
        for part, size in enumerate(outcome.sizes)
        for number, first in enumerate(range(0, size or 1, FILE_EVENTS))
    ]
    placed = zip(own + given, outcome.places, strict=True)
    rows = Spread(crew, [partial(_placed, piece.events, places) for piece, places in placed])
    parts = in_order(rows, "place", [first for *_, first in files]).parts
    list(crew.map(partial(_write, columns, out), list(zip(files, parts, strict=True))))
    return outcome.counts


def _gathered(crew: Crew, events: pa.Table) -> Gathered:
    events, sessions = in_sessions(events)
    keys = {"time": events["time"]}
    keys |= {
        n: pc.dictionary_encode(events[n]) for n in ("item", "user") if n in events.column_names
    }
    if "type" in events.column_names:
        kinds = pc.index_in(events["type"], pa.array(TYPES, pa.large_string()))
        keys["type"] = kinds.fill_null(0).cast(pa.int8())
    return Gathered(*map(crew.spool, (events, pa.table(keys), sessions)))


def _placed(events: Spool, places: Spool) -> pa.Table:
    place = places.read()["place"]
    return events.read().append_column("place", place).filter(pc.greater_equal(place, 0))


def _write(columns: Sequence[str], out: Location, task: tuple[tuple[int, int, int], Part]) -> None:
    """A part's files sort by name, and the first is named as if it were the only one."""
    (part, number, _), events = task[0], task[1]()
    table = {name: events[name].cast(pa.string()) for name in ("session", "item")}
    table["time"] = pa.array(events["time"].to_numpy().astype("datetime64[ms]"))
    table["split"] = pa.repeat(SPLITS[part], len(events))
    for name in columns:
        table[name] = pc.if_else(pc.equal(events[name], ""), None, events[name]).cast(pa.string())
    name = f"part-{part:05d}{f'_{number:05d}' if number else ''}.parquet"
    (out / "events" / name).write_table(pa.table(table))
