"""`prag recommend` and `prag related`: lists in bulk, and their explanations if asked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.cells.ids import Known
from prag_ray.data.config import TYPES
from prag_ray.data.events.parsing import read_events
from prag_ray.data.events.visits import codes
from prag_ray.data.items.lists import read_ids
from prag_ray.data.read.source import Source
from prag_ray.data.reviews import pairs
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.errors import UserError
from prag_ray.explain.explanation import EXPLANATIONS
from prag_ray.lists.lister import Lister
from prag_ray.runtime.jobs import run_job
from prag_ray.runtime.run import Run
from prag_ray.runtime.shards import map_shards
from prag_ray.stages.explain import Asking, answer_pairs, summary
from prag_ray.stages.lists import ASKERS, FIELD, Asked, lister
from prag_ray.stages.repeats import without_repeats
from prag_ray.workspace.destinations import LISTS, LISTS_BY
from prag_ray.workspace.explainer import StoredExplainer
from prag_ray.workspace.lister import StoredLister
from prag_ray.workspace.ranges import latest_range
from prag_ray.workspace.snapshot import Snapshot

SHARD_LISTS = 2500

Askers = Callable[[StoredLister, Lister], pa.Table]


def for_sessions(run: Run, source: Source, to: Location, asked: Asked) -> None:
    def askers(stored: StoredLister, _: Lister) -> pa.Table:
        model, last = stored.snapshot, run.workspace.stages.get("events", {"counts": {}})
        known = Known((), model.log.items, (), last["counts"].get("nobody", ()), model.parents())
        data, config = run.settings.data, run.settings.events
        events, read = read_events(source, data, config, source.refuse, known, asking=True)
        for warning in read["warnings"]:
            run.say("warning", warning)
        if read["left_out"]:
            run.say("recommend", f"{read['left_out']:,} rows name nobody, and are left out")
        return _sessions(events)

    reading = run.settings.data.model_dump(), run.settings.events.model_dump()
    _list(run, source, to, asked, askers, reading)


def for_customers(run: Run, source: Source | None, to: Location, asked: Asked) -> None:
    """For those in the file, or else for all."""

    def askers(stored: StoredLister, _: Lister) -> pa.Table:
        known = stored.customers()
        users = read_ids(source, "user") if source else known
        if strangers := len(set(users) - set(known)):
            run.say("recommend", f"{strangers:,} users have no history, and get a stranger's list")
        return _askers(users, users, [[]] * len(users))

    _list(run, source, to, asked, askers)


def for_products(run: Run, items: Sequence[str], to: Location, asked: Asked) -> None:
    """For each of the items, or else for the whole catalogue."""

    def askers(_: StoredLister, lists: Lister) -> pa.Table:
        lists.require_known(items)
        each = list(dict.fromkeys(items)) or list(lists.shelf.products.ids)
        return _askers(each, [None] * len(each), [[item] for item in each])

    _list(run, None, to, asked, askers, items)


def _list(
    run: Run, source: Source | None, to: Location, asked: Asked, askers: Askers, more: object = ()
) -> None:
    topic, said = "related" if asked.by == "item" else "recommend", dict[str, int]()

    def answer(models: Mapping[str, Snapshot], out: Location) -> Iterator[pa.RecordBatch]:
        stored = StoredLister.of(models)
        (lists := stored.load()).check(asked.choice, asked.kind)
        if not len(table := askers(stored, lists)):
            raise UserError(
                f"{source or run.workspace.root}: no {asked.by} to list for. Give some."
            )
        said["lists"], shards = len(table), range(-(-len(table) // SHARD_LISTS))
        for shard in shards:
            some = table.slice(shard * SHARD_LISTS, SHARD_LISTS)
            (out / "askers" / shard_file(shard)).write_table(some)
        sizes = map_shards(run, topic, partial(lister, stored, asked, out), shards, out, "cpu")
        if not sum(sizes):
            raise UserError("No product is left to list. Loosen --where, or the other filters.")
        if not asked.explain:
            tables = ((out / "lists" / shard_file(shard)).read_table() for shard in shards)
            return (_published(asked, batch) for rows in tables for batch in rows.to_batches())
        answers, listed = out / "explained", Source((out / "lists").uri)
        asking = Asking("positive", asked.language)
        run.say("explain", summary(answer_pairs(run, models["explainer"], listed, asking, answers)))
        joined = pairs.gather((answers / "answered").children())
        explainer = StoredExplainer.of(models["explainer"])
        mended = without_repeats(run, explainer, asked.language, joined, sizes, out / "repeats")
        return (_published(asked, batch) for batch in mended)

    needed = ["explainer"] * asked.explain + ["recommender"] * (asked.kind != "similar")
    names = sorted({*needed, *run.workspace.manifest["models"]}) or ["recommender"]
    catalogue = latest_range([run.workspace.root])
    question = [repr(asked), catalogue and catalogue.name, more]
    run_job(run, names, source, to, question, answer)
    run.say(topic, f"{said['lists']:,} {asked.by}s; written to {to}")


def _askers(names: Sequence[str], users: Sequence[str | None], items: list[list[str]]) -> pa.Table:
    return pa.table([names, users, items, [[0] * len(own) for own in items]], ASKERS)


def _sessions(events: pa.Table) -> pa.Table:
    """`events` are a session at a time."""
    starts = np.append(0, np.cumsum(np.bincount(codes(events["session"])))).astype(np.int32)
    users, kinds = pa.nulls(len(starts) - 1), pa.array(np.zeros(len(events), np.int8))
    if "user" in events.column_names:
        users = events["user"].take(starts[1:] - 1)
        users = pc.if_else(pc.equal(users, ""), None, users)
    if "type" in events.column_names:
        kinds = pc.index_in(events["type"], pa.array(TYPES)).fill_null(0).combine_chunks()
    items = events["item"].combine_chunks()
    columns = (pa.ListArray.from_arrays(starts, column) for column in (items, kinds))
    return pa.table([events["session"].take(starts[:-1]), users, *columns], ASKERS.names).cast(
        ASKERS
    )


def _published(asked: Asked, rows: pa.RecordBatch) -> pa.RecordBatch:
    columns = dict(zip(LISTS_BY[asked.by].names, rows.select(LISTS.names), strict=True))
    if asked.explain:
        columns["explanation"] = rows.select(EXPLANATIONS.names).to_struct_array()
    columns |= {name: rows[FIELD + name] for name in asked.choice.fields}
    return pa.record_batch(columns | {"because": rows["because"]})
