"""The stages of `prag ingest`: `titles`, `ingest` for reviews, `events` and `items`."""

from collections.abc import Mapping
from functools import partial

import pyarrow as pa

from prag_ray.data.cells.ids import Known
from prag_ray.data.items.catalogue import Catalogue, matching, read_catalogue
from prag_ray.data.read.columns import SEVERAL, named
from prag_ray.data.read.source import Source
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.erasure import Erased
from prag_ray.data.reviews.ingest import write_corpus
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError
from prag_ray.evidence.census import language_shares
from prag_ray.runtime.crews import crew_for, fingerprint
from prag_ray.runtime.run import Counts, Run
from prag_ray.stages.ingest import notes
from prag_ray.stages.ingest.events import Peek, log_files, log_reviews
from prag_ray.stages.ingest.items import tables, write_items
from prag_ray.stages.ingest.rereading import reread
from prag_ray.workspace.inputs import Given, Inputs
from prag_ray.workspace.ranges import latest_range
from prag_ray.workspace.restocking import replace_range
from prag_ray.workspace.snapshot import Snapshot

_UPDATED = {"updated": True}  # among the inputs of a log that has no test part for that reason


def ingest(run: Run, given: Given, peek: Peek | None = None) -> None:
    """A mistake in any file leaves the workspace as it was."""
    stages, from_reviews = run.workspace.stages, run.settings.events.from_reviews
    hashed, split = partial(fingerprint, run), run.settings.data.split != "none"
    reviews = Inputs(stages.get("ingest", {}), hashed, reviews=given.reviews)
    titles = Inputs(last_titles := stages.get("titles", {}), items=given.items)
    last_events = {} if given.events or from_reviews else stages.get("events", {})
    events = Inputs(last_events, hashed, events=given.events, test_events=given.test_events)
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
        grouping = _grouping(run, known)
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
                partial(log_reviews, run, peek),
                {"reviews": run.snapshot.stages["ingest"]},
            )
            inputs = reread(run, "events", inputs, work if given.reviews else None)
        elif "events" in events:
            work = partial(_events, run, events, known, split, peek)
            inputs = events.fingerprints | grouping
            if not given.events and _is_updated(run, inputs):
                inputs |= _UPDATED
            else:
                inputs = reread(run, "events", inputs, work if given.events else None)
        if from_reviews or "events" in events:
            summary = partial(notes.of_events, run.settings, split)
            run.stage("events", work, summary, inputs, sources=events.notes)
        else:
            run.workspace.forget("events")
        if given.items:
            ids = {item for table in tables(run, "ingest", "events") for item in table.read().items}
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


def renew_log(run: Run, source: Source) -> bool:
    """Takes a whole log, all of which is to count. False if that is the workspace's already."""
    known = Known(parents=_parents(run, Given()))
    events = Inputs({}, partial(fingerprint, run), events=source)
    if _is_updated(run, inputs := events.fingerprints | _grouping(run, known)):
        return False
    work, summary = (
        partial(_events, run, events, known, False, None),
        partial(notes.of_events, run.settings, False),
    )
    run.stage("events", work, summary, inputs | _UPDATED, sources=events.notes)
    return True


def _is_updated(run: Run, inputs: dict[str, str]) -> bool:
    fingerprint = run.workspace.fingerprint("events", run.settings, inputs | _UPDATED)
    return fingerprint == run.workspace.stages.get("events", {}).get("fingerprint")


def _grouping(run: Run, known: Known) -> dict[str, str]:
    grouped = run.settings.data.group_variants and known.parents
    return {"parents": digest(known.parents)} if grouped else {}


def list_items(run: Run) -> None:
    run.stage("items", partial(write_items, run), notes.of_items)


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


def _titles(inputs: Inputs, peek: Peek | None, _: Snapshot, out: Location) -> Counts:
    catalogue, counts = read_catalogue(inputs["items"])
    if peek:
        peek("items", catalogue.table)
    catalogue.save(out)
    return counts


def _reviews(
    run: Run,
    inputs: Inputs,
    updated: bool,
    same: bool,
    known: Known,
    peek: Peek | None,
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
    data, seed, show = run.settings.data, run.settings.seed, peek and partial(peek, "reviews")
    source = inputs["reviews"]
    with run.progress("ingest") as shown, crew_for(run, source.bulk(), out, shown) as crew:
        counts = write_corpus(source, data, seed, out, erased, added, False, known, show, crew)
        return counts | {"languages": crew.once(lambda: language_shares(Corpus(out)))}


def _events(
    run: Run,
    inputs: Inputs,
    known: Known,
    split: bool,
    peek: Peek | None,
    _: Snapshot,
    out: Location,
) -> Counts:
    return log_files(run, inputs["events"], inputs.get("test_events"), known, split, peek, out)
