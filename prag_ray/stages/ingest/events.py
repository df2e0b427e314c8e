"""The stage `events`, from files or from the reviews."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.cells.ids import Known
from prag_ray.data.config import ANONYMOUS
from prag_ray.data.events.ingest import write_log
from prag_ray.data.events.parsing import read_visits
from prag_ray.data.events.visits import Visits, as_filed
from prag_ray.data.read.rejects import write_rejects
from prag_ray.data.read.source import Source
from prag_ray.data.reviews.erasure import Erased
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.spread import Spread
from prag_ray.data.storage.tables import PEEK_ROWS
from prag_ray.errors import UserError
from prag_ray.runtime.crews import crew_for
from prag_ray.runtime.run import Counts, Run
from prag_ray.workspace.snapshot import Snapshot

#: Shown a table's name and its first rows.
Peek = Callable[[str, pa.Table], None]

_EVENT_BYTES = 64


def log_files(
    run: Run,
    source: Source,
    own_tests: Source | None,
    known: Known,
    split: bool,
    peek: Peek | None,
    out: Location,
) -> Counts:
    data, config, stands = run.settings.data, run.settings.events, run.snapshot
    bulk = source.bulk() + (own_tests.bulk() if own_tests else 0)
    with run.progress("events") as show, crew_for(run, bulk, out, show) as crew:
        events, counts, rejected = read_visits(source, data, config, known, crew)
        tests = None
        if own_tests:
            known = Known(nobody=counts["nobody"], parents=known.parents)
            tests, more, others = read_visits(own_tests, data, config, known, crew)
            counts["rejected"] = dict(Counter(counts["rejected"]) + Counter(more["rejected"]))
            counts["rows"], rejected = counts["rows"] + more["rows"], rejected + others
        if "erased" in stands.stages:
            are_gone = Erased(stands.folder("erased")).has_user
            events, tests = events.without_users(are_gone), tests and tests.without_users(are_gone)
        if tests and not split:
            events, tests = events.followed_by(tests), None
        _show(events, peek)
        counts = write_log(events, tests, config, split, out) | counts
        write_rejects([[spool] for spool in rejected], crew, out / "rejected_events")
    return counts | {"own_tests": tests is not None}


def log_reviews(run: Run, peek: Peek | None, _: Snapshot, out: Location) -> Counts:
    """Each user's reviews are one session."""
    files = list(enumerate((run.workspace.folder("ingest") / "reviews").children()))
    bulk = (rows := run.workspace.stages["ingest"]["counts"]["reviews"]) * _EVENT_BYTES
    with run.progress("events") as show, crew_for(run, bulk, out, show) as crew:
        bundles = crew.bundled(files, lambda _: bulk // len(files))
        reviews = Spread(crew, [partial(_as_events, bundle) for bundle in bundles])
        if untimed := sum(reviews.each(lambda table: table["time"].null_count)):
            raise UserError(
                f"events.from_reviews: {untimed:,} reviews have no time, so their order is "
                "unknown. Give each a time, or name its column with --column time=NAME."
            )
        _show(events := Visits(reviews.by("session"), ["user"]), peek)
        split = run.settings.data.split != "none"
        counts = write_log(events, None, run.settings.events, split, out)
        write_rejects([], crew, out / "rejected_events")
    counts |= {"columns": {"session": "user", "item": "item", "time": "time"}, "own_tests": False}
    return counts | {"rejected": {}, "rows": rows, "types": [], "nobody": [], "warnings": []}


def _as_events(shards: list[tuple[int, Location]]) -> pa.Table:
    tables = [file.read_table(["user", "item", "time"]) for _, file in shards]
    rows = [(n << 32) + np.arange(len(t)) for (n, _), t in zip(shards, tables, strict=True)]
    reviews = pa.concat_tables(tables)
    users, items = (reviews[name].cast(pa.large_string()) for name in ("user", "item"))
    return pa.table(
        {"session": users, "item": items, "time": reviews["time"].cast("int64").cast("float64")}
        | dict.fromkeys(("row", "first"), np.concatenate(rows))
        | {"user": pc.if_else(pc.starts_with(users, ANONYMOUS), "", users)}
    )


def _show(events: Visits, peek: Peek | None) -> None:
    """The first sessions of the first piece."""
    if peek:
        first = as_filed(events.spread.parts[0]())[:PEEK_ROWS]
        times = pa.array(first["time"].to_numpy().astype("datetime64[ms]"))
        peek("events", first.drop_columns("time").append_column("time", times))
