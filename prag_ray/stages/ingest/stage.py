"""The stages of `prag ingest`: `titles`, `ingest` for reviews, `events` and `items`."""

import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from itertools import combinations
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.cells.identities import mapped
from prag_ray.data.cells.ids import Known
from prag_ray.data.config import ANONYMOUS
from prag_ray.data.events.ingest import write_log
from prag_ray.data.events.parsing import Events, read_events
from prag_ray.data.events.visits import in_order
from prag_ray.data.ids import Ids
from prag_ray.data.items.catalogue import Catalogue, matching, read_catalogue
from prag_ray.data.items.joins import Listed, why_apart
from prag_ray.data.read.columns import SEVERAL, named
from prag_ray.data.read.rejects import REJECTED, Rejects
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.erasure import Erased
from prag_ray.data.reviews.ingest import write_corpus
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.errors import UserError
from prag_ray.evidence.census import language_shares
from prag_ray.runtime.run import Counts, Run
from prag_ray.stages.ingest import notes
from prag_ray.stages.ingest.rereading import reread
from prag_ray.workspace.inputs import Given, Inputs
from prag_ray.workspace.ranges import latest_range
from prag_ray.workspace.restocking import replace_range
from prag_ray.workspace.snapshot import Snapshot

#: Shown a table's name and its first rows.
Peek = Callable[[str, pa.Table], None]


def ingest(run: Run, given: Given, peek: Peek = lambda *_: None) -> None:
    """A mistake in any file leaves the workspace as it was."""
    stages, from_reviews = run.workspace.stages, run.settings.events.from_reviews
    reviews = Inputs(stages.get("ingest", {}), reviews=given.reviews)
    titles = Inputs(last_titles := stages.get("titles", {}), items=given.items)
    last_events = {} if given.events or from_reviews else stages.get("events", {})
    events = Inputs(last_events, events=given.events, test_events=given.test_events)
    if from_reviews and (events.notes or "reviews" not in reviews):
        raise UserError("events.from_reviews: the log is the reviews. Give them, and no events.")
    if "test_events" in events and "events" not in events:
        raise UserError("--test-events needs --events. Give both.")
    if "reviews" not in reviews and "events" not in events and "items" not in titles:
        raise UserError(
            f"{run.workspace.root}: no data here yet. Give --reviews, --events or --items."
        )

    updated = latest_range([run.workspace.root])  # which a new file replaces, but no later update
    with run.workspace.together(run.settings):
        known = Known(parents=_parents(run, given))
        grouped = run.settings.data.group_variants and known.parents
        grouping = {"parents": digest(known.parents)} if grouped else {}
        if "reviews" in reviews:
            last = stages.get("ingest", {}).get("inputs", {})
            inputs = reviews.fingerprints | grouping
            same = last.get("reviews") == inputs["reviews"]  # so updates still hold
            if same:
                inputs |= {name: value for name, value in last.items() if name != "parents"}
            work = partial(_reviews, run, reviews, "revision" in last, same, known, peek)
            inputs = reread(run, "ingest", inputs, work) if given.reviews else inputs
            summary = partial(notes.of_reviews, run.settings)
            run.stage("ingest", work, summary, inputs, sources=reviews.notes)
        if from_reviews:
            work, inputs = (
                partial(_of_reviews, run, peek),
                {"reviews": run.snapshot.stages["ingest"]},
            )
            inputs = reread(run, "events", inputs, work if given.reviews else None)
        elif "events" in events:
            work, inputs = (
                partial(_events, run, events, known, peek),
                events.fingerprints | grouping,
            )
            inputs = reread(run, "events", inputs, work if given.events else None)
        if from_reviews or "events" in events:
            summary = partial(notes.of_events, run.settings)
            run.stage("events", work, summary, inputs, sources=events.notes)
        else:
            run.workspace.forget("events")
        if given.items:
            ids = {item for table in _listed(run, ("ingest", "events")) for item in table.items}
            titles = Inputs(last_titles, items=matching(given.items, ids))
        if "items" in titles:
            work = partial(_titles, titles, peek)
            whole = {"columns": "all"} if given.items else last_titles["inputs"]  # format 1 had two
            inputs = whole | titles.fingerprints
            run.stage("titles", work, notes.of_titles, inputs, sources=titles.notes)
        _require_named_columns(run, given)
        list_items(run)
        is_new = titles.fingerprints.get("items") != last_titles.get("inputs", {}).get("items")
        if is_new and updated and updated == latest_range([run.workspace.root]):
            catalogue = Catalogue.load(run.workspace.folder("titles"))
            mend = "give it to `prag update --items` with --force first"
            replace_range(run.workspace, catalogue, run.settings, str(given.items), mend)


def list_items(run: Run) -> None:
    run.stage("items", partial(_items, run), notes.of_items)


def _parents(run: Run, given: Given) -> Mapping[str, str]:
    """Also where variants are not grouped, as a review may have been erased when they were."""
    if given.items and (run.settings.data.group_variants or "erased" in run.workspace.stages):
        return read_catalogue(given.items)[0].parents
    return run.snapshot.parents() if "titles" not in run.workspace.damaged else {}


def _require_named_columns(run: Run, given: Given) -> None:
    """Each `--column` and `--where` must have been found in one of the files."""
    stages = run.workspace.stages
    counts = [stages[s]["counts"] for s in ("ingest", "events", "titles") if s in stages]
    taken = [
        name for of in counts for names in of["columns"].values() for name in names.split(SEVERAL)
    ]
    for source in filter(None, given):
        for role, names in source.columns.items():
            for name in names.split(SEVERAL)[: None if role == "text" else 1]:
                if name and not named(taken, [name]):
                    raise UserError(
                        f"--column {role}={name}: no file that has a {role} has that column. "
                        "Correct the name, or leave the flag out."
                    )
        for text in source.where:
            if not any(text in of.get("where", ()) for of in counts):
                raise UserError(f"--where {text}: no file has that column. Correct the name.")


def _titles(inputs: Inputs, peek: Peek, _: Snapshot, out: Location) -> Counts:
    catalogue, counts = read_catalogue(inputs["items"])
    peek("items", catalogue.table)
    catalogue.save(out)
    return counts


def _reviews(
    run: Run,
    inputs: Inputs,
    updated: bool,
    same: bool,
    known: Known,
    peek: Peek,
    reads: Snapshot,
    out: Location,
) -> Counts:
    workspace, added = run.workspace, iter(list[pa.Table]())
    erased = Erased(reads.folder("erased") if "erased" in reads.stages else None)
    if updated and "ingest" in workspace.damaged:
        run.say("warning", "the reviews that updates have added are lost. Add them again")
    elif updated and (count := (old := Corpus(workspace.folder("ingest"))).added.sum()):
        if same:
            of_shards = (rows[old.added[rows]] for rows in map(old.rows, range(old.shards)))
            added = (old.take(rows) for rows in of_shards if len(rows))
        else:
            run.say(
                "ingest", f"the new file replaces all reviews, also the {count:,} added by updates"
            )
    data, seed, show = run.settings.data, run.settings.seed, partial(peek, "reviews")
    with run.progress("ingest"):
        counts = write_corpus(
            inputs["reviews"], data, seed, out, erased, added, known=known, peek=show
        )
        return counts | {"languages": language_shares(Corpus(out))}


def _events(
    run: Run, inputs: Inputs, known: Known, peek: Peek, _: Snapshot, out: Location
) -> Counts:
    data, config = run.settings.data, run.settings.events
    with tempfile.TemporaryDirectory() as scratch, run.progress("events"):
        reject = Rejects(f"{scratch}/rejected")
        events, counts = read_events(inputs["events"], data, config, reject, known)
        tests, rows = None, len(events)
        if "erased" in (stands := run.snapshot).stages and "user" in events.column_names:
            erased = Erased(stands.folder("erased"))
            users = mapped(events["user"], lambda user: "" if erased.has_user(user) else user)
            events = events.drop_columns("user").append_column("user", users)
        if "test_events" in inputs:
            known = Known(nobody=counts["nobody"], parents=known.parents)
            tests = read_events(inputs["test_events"], data, config, reject, known).table
            rows += len(tests)
        reject.close()
        if tests is not None and data.split == "none":
            both = pa.concat_tables([events, tests], promote_options="default")
            events, tests = in_order(both, "session"), None
        counts |= {"rejected": dict(reject.counts), "rows": rows + reject.counts.total()}
        counts = _logged(run, Events(events, counts), tests, peek, out)
        Location.of(f"{scratch}/rejected").copy_to(out / "rejected_events" / shard_file(0))
    return counts


def _of_reviews(run: Run, peek: Peek, _: Snapshot, out: Location) -> Counts:
    """Each user's reviews are one session."""
    files = (run.workspace.folder("ingest") / "reviews").children()
    reviews = pa.concat_tables(file.read_table(["user", "item", "time"]) for file in files)
    if untimed := reviews["time"].null_count:
        raise UserError(
            f"events.from_reviews: {untimed:,} reviews have no time, so their order is unknown. "
            "Give each a time, or name its column with --column time=NAME."
        )
    times = reviews["time"].cast(pa.int64()).cast(pa.float64())
    users = pc.if_else(pc.starts_with(reviews["user"], ANONYMOUS), "", reviews["user"])
    table = pa.table(
        {"session": reviews["user"], "item": reviews["item"], "time": times, "user": users}
    )
    counts: dict[str, Any] = {"columns": {"session": "user", "item": "item", "time": "time"}}
    counts |= {"rejected": {}, "rows": len(table), "types": [], "nobody": [], "warnings": []}
    (out / "rejected_events" / shard_file(0)).write_table(REJECTED.empty_table())
    return _logged(run, Events(in_order(table, "session"), counts), None, peek, out)


def _logged(run: Run, events: Events, tests: pa.Table | None, peek: Peek, out: Location) -> Counts:
    first = events.table.slice(0, 100)
    times = pa.array(first["time"].to_numpy().astype("datetime64[ms]"))
    peek("events", first.drop_columns("time").append_column("time", times))
    split = run.settings.data.split != "none"
    counts = write_log(events.table, tests, run.settings.events, split, out)
    return counts | events.counts | {"own_tests": tests is not None}


def _listed(run: Run, names: tuple[str, ...]) -> list[Listed]:
    """The items of those of the stages that the workspace has."""
    tables = {"ingest": "reviews", "events": "events", "titles": "the catalogue"}
    stages, found = run.workspace.stages, []
    for stage in (name for name in names if name in stages):
        folder = run.workspace.folder(stage)
        items = (
            Catalogue.load(folder).items
            if stage == "titles"
            else list(Ids(folder / "items.parquet"))
        )
        found.append(Listed(tables[stage], items, stages[stage]["counts"].get("other_items", ())))
    return found


def _items(run: Run, reads: Snapshot, out: Location) -> Counts:
    tables = {table.name: table for table in _listed(run, ("ingest", "events", "titles"))}
    reviewed, clicked = (tables[n].items if n in tables else () for n in ("reviews", "events"))
    catalogue = Catalogue.empty()
    if "titles" in reads.stages:
        catalogue = Catalogue.load(reads.folder("titles"))
        if reads.settings.data.group_variants:
            catalogue = catalogue.grouped()
            tables["the catalogue"] = tables["the catalogue"]._replace(items=catalogue.items)
        else:
            catalogue = catalogue._replace(parents={})
    known = dict.fromkeys([*reviewed, *clicked] or catalogue.items)
    (catalogue := catalogue.with_items(known)).save(out)
    titled = len(known) - catalogue.table["title"][: len(known)].null_count
    counts: Counts = {
        "items": len(known),
        "titled": titled,
        "new": len(catalogue.table) - len(known),
    }
    if reviewed and clicked:
        counts |= {"clicked": len(clicked), "shared": len(reviewed) + len(clicked) - len(known)}
    causes = (why_apart(*pair) for pair in combinations(tables.values(), 2))
    return counts | {"warnings": list(filter(None, causes))}
