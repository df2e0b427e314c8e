"""The stages of `prag ingest`: `titles`, `ingest` for reviews, `events` and `items`."""

import tempfile
from functools import partial

import pyarrow as pa

from prag_ray.data.events.ingest import LONG_SESSION, write_log
from prag_ray.data.events.parsing import Events, in_order, read_events
from prag_ray.data.items.titles import read_titles, titles_table
from prag_ray.data.read.columns import named
from prag_ray.data.read.rejects import Rejects
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.erasure import Erased
from prag_ray.data.reviews.ingest import write_corpus
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.errors import UserError
from prag_ray.evidence.census import advice, language_shares
from prag_ray.runtime.run import Counts, Run
from prag_ray.workspace.inputs import Given, Inputs
from prag_ray.workspace.snapshot import Snapshot

_SPLIT = "; {train:,} train, {valid:,} valid, {test:,} test"


def ingest(run: Run, given: Given) -> None:
    """A mistake in any file leaves the workspace as it was."""
    stages, from_reviews = run.workspace.stages, run.settings.events.from_reviews
    reviews = Inputs(stages.get("ingest", {}), reviews=given.reviews)
    titles = Inputs(stages.get("titles", {}), items=given.items)
    last_events = {} if given.events or from_reviews else stages.get("events", {})
    events = Inputs(last_events, events=given.events, test_events=given.test_events)
    if from_reviews and (events.notes or "reviews" not in reviews):
        raise UserError("events.from_reviews: the log is the reviews. Give them, and no events.")
    if "test_events" in events and "events" not in events:
        raise UserError("--test-events needs --events. Give both.")
    if "reviews" not in reviews and "events" not in events:
        raise UserError(f"{run.workspace.root}: no data here yet. Give --reviews or --events.")

    with run.workspace.together(run.settings):
        if "reviews" in reviews:
            last = stages.get("ingest", {}).get("inputs", {})
            same = last.get("reviews") == reviews.fingerprints["reviews"]  # so updates still hold
            work = partial(_reviews, run, reviews, "revision" in last, same)
            inputs = last if same else reviews.fingerprints
            run.stage("ingest", work, partial(_reviews_summary, run), inputs, sources=reviews.notes)
        if from_reviews or "events" in events:
            read = (
                {"reviews": run.snapshot.stages["ingest"]} if from_reviews else events.fingerprints
            )
            work = partial(
                _events, run, events, run.workspace.folder("ingest") if from_reviews else None
            )
            run.stage("events", work, _events_summary, read, sources=events.notes)
        else:
            run.workspace.forget("events")
        if "items" in titles:
            work = partial(_titles, titles)
            run.stage("titles", work, _titles_summary, titles.fingerprints, sources=titles.notes)
        _require_named_columns(run, given)
        list_items(run)


def _require_named_columns(run: Run, given: Given) -> None:
    """Each `--column` must have been found in one of the files."""
    stages = run.workspace.stages
    taken = [stages[s]["counts"]["columns"] for s in ("ingest", "events", "titles") if s in stages]
    for source in filter(None, given):
        for role, name in source.columns.items():
            if name and not named([columns.get(role, "") for columns in taken], [name]):
                raise UserError(
                    f"--column {role}={name}: no file that has a {role} has that column. "
                    "Correct the name, or leave the flag out."
                )


def list_items(run: Run) -> None:
    run.stage("items", _items, _items_summary)


def _titles(inputs: Inputs, _: Snapshot, out: Location) -> Counts:
    titles, columns = read_titles(inputs["items"])
    (out / "titles.parquet").write_table(titles_table(titles))
    return {"titles": len(titles), "columns": columns}


def _reviews(
    run: Run, inputs: Inputs, updated: bool, same: bool, reads: Snapshot, out: Location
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
    with run.progress("ingest"):
        counts = write_corpus(
            inputs["reviews"], run.settings.data, run.settings.seed, out, erased, added
        )
        return counts | {"languages": language_shares(Corpus(out))}


def _events(
    run: Run, inputs: Inputs, reviews: Location | None, _: Snapshot, out: Location
) -> Counts:
    data, config = run.settings.data, run.settings.events
    with tempfile.TemporaryDirectory() as scratch, run.progress("events"):
        reject = Rejects(f"{scratch}/rejected")

        def read(role: str) -> Events:
            return read_events(inputs[role], data.dates, config.idle_minutes, reject)

        events, columns = _from_reviews(reviews) if reviews else read("events")
        tests = read("test_events").table if "test_events" in inputs else None
        reject.close()
        if tests is not None and data.split == "none":
            both = pa.concat_tables(t.select(["session", "item", "time"]) for t in (events, tests))
            events, tests = in_order(both, "session"), None
        counts = write_log(events, tests, config, data.split != "none", out)
        Location.of(f"{scratch}/rejected").copy_to(out / "rejected_events" / shard_file(0))
    return counts | {"columns": columns, "rejected": dict(reject.counts)}


def _from_reviews(ingested: Location) -> Events:
    """Each user's reviews are one session."""
    files = (ingested / "reviews").children()
    reviews = pa.concat_tables(file.read_table(["user", "item", "time"]) for file in files)
    if untimed := reviews["time"].null_count:
        raise UserError(
            f"events.from_reviews: {untimed:,} reviews have no time, so their order is unknown. "
            "Give each a time, or name its column with --column time=NAME."
        )
    times = reviews["time"].cast(pa.int64()).cast(pa.float64())
    table = pa.table({"session": reviews["user"], "item": reviews["item"], "time": times})
    return Events(in_order(table, "session"), {"session": "user", "item": "item", "time": "time"})


def _items(reads: Snapshot, out: Location) -> Counts:
    def read(stage: str, name: str) -> dict[str, list[str]]:
        found = stage in reads.stages
        return (reads.folder(stage) / name).read_table().to_pydict() if found else {"item": []}

    reviewed, clicked = (read(stage, "items.parquet")["item"] for stage in ("ingest", "events"))
    titled = read("titles", "titles.parquet")
    titles = dict(zip(titled["item"], titled.get("title", ()), strict=True))
    known = dict.fromkeys([*reviewed, *clicked])
    (out / "items" / shard_file(0)).write_table(titles_table(known | titles))
    counts = {"items": len(known), "titled": len(known.keys() & titles)}
    if reviewed and clicked:
        counts |= {"clicked": len(clicked), "shared": len(reviewed) + len(clicked) - len(known)}
    return counts


def set_aside(counts: Counts) -> list[str]:
    """What became of the reviews that were not taken as they stood."""
    notes = [f"{n:,} set aside in rejected/: {why}" for why, n in counts["rejected"].items()]
    if counts["kept_out"]:
        notes.append(f"{counts['kept_out']:,} left out, as they have been erased")
    if counts["unread_times"]:
        notes.append(f"{counts['unread_times']:,} kept without a time, which could not be read")
    return notes


def _reviews_summary(run: Run, counts: Counts) -> str:
    notes, others = set_aside(counts), ", ".join(counts["other_columns"])[:200]
    for role, loss in (("user", "nothing is personal"), ("rating", "none is predicted")):
        if role not in counts["columns"]:
            mend = f"; if it is among {others}, add --column {role}=NAME" if others else ""
            notes.insert(0, f"no column of {role}s, so {loss}{mend}")
    notes += advice(counts["languages"], run.settings.encoder.model)
    sizes = "{reviews:,} reviews, {users:,} users, {items:,} items"
    rated = ", rated {scale[0]:g} to {scale[1]:g}" * ("rating" in counts["columns"])
    return _lines(counts, notes, sizes + rated + _SPLIT)


def _titles_summary(counts: Counts) -> str:
    return _lines(counts, [], "{titles:,} titles")


def _events_summary(counts: Counts) -> str:
    notes = [f"{n:,} set aside in rejected_events/: {why}" for why, n in counts["rejected"].items()]
    notes += [f"{n:,} dropped by the protocol: {why}" for why, n in counts["dropped"].items()]
    if long := counts.get("long_sessions"):
        notes.append(
            f"warning: {long:,} sessions have over {LONG_SESSION:,} events, and the longest "
            f"{counts['longest_session']:,}. If that is a crawler or a shared id, take it out"
        )
    notes += ["rare items are kept, as dropping them would leave no session"] * counts["too_small"]
    return _lines(
        counts, notes, "{events:,} events, {items:,} items, {sessions:,} sessions" + _SPLIT
    )


def _items_summary(counts: Counts) -> str:
    text = "{items:,}, of which {titled:,} have titles"
    if "shared" in counts:
        text += "; reviews and events share {shared:,} of the {clicked:,} that can be recommended"
    return text.format_map(counts)


def _lines(counts: Counts, notes: list[str], sizes: str) -> str:
    columns = ", ".join(
        role if role == name else f"{role}={name}" for role, name in counts["columns"].items()
    )
    return "\n".join([f"columns {columns}", *notes, sizes.format_map(counts)])
