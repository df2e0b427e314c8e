"""`prag update`: changes the reviews, and carries the trained weights over to the result."""

import tempfile
from functools import partial

import numpy as np
import pyarrow as pa

from prag_ray.data.cells.ids import Known
from prag_ray.data.read.source import Source
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.erasure import Erased
from prag_ray.data.reviews.ingest import write_corpus
from prag_ray.data.reviews.revision import revise
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.runtime import registry
from prag_ray.runtime.run import Counts, Run
from prag_ray.stages.clauses import tag_clauses
from prag_ray.stages.embed import embed
from prag_ray.stages.export import changes, require_users, take_export, with_last_flags
from prag_ray.stages.ingest.notes import set_aside
from prag_ray.stages.ingest.stage import list_items
from prag_ray.stages.points import find_points
from prag_ray.stages.summaries import write_summaries
from prag_ray.stages.topics import find_topics
from prag_ray.stages.wordings import clear_old_wordings
from prag_ray.workspace.carrying import carry
from prag_ray.workspace.plan import MODELS
from prag_ray.workspace.snapshot import Snapshot


def update_reviews(
    run: Run, export: Source | None, add: Source | None, remove: Source | None, force: bool
) -> Counts:
    """The change takes effect whole or not at all. Returns how an `export` differed."""
    run.require(*MODELS["explainer"].needed(run.settings))
    workspace, old, before = run.workspace, run.snapshot, dict(run.workspace.stages)
    erased = Erased(old.folder("erased") if "erased" in old.stages else None)
    known = len(erased.hashes)
    rows, unknown = erased.take(remove, old.corpus) if remove else (np.zeros(0, int), 0)
    erasing, found = len(erased.hashes) > known, dict.fromkeys(("added", "changed", "removed"), 0)
    fresh = export and with_last_flags(export, before["ingest"])
    if fresh and _has(old.corpus, before["ingest"], fresh, add):
        fresh = None

    with tempfile.TemporaryDirectory() as folder:
        scratch = Location.of(folder)
        new = _read(run, add, erased, scratch) if add and not fresh else None
        if fresh or erasing or _adds(new, old.corpus):
            with workspace.together(run.settings):
                note_what_is_due(run)
                if remove:
                    gone = [*old.corpus.id_hashes[rows].tolist(), *erased.named]
                    workspace.manifest["erasing"] = workspace.manifest.get("erasing", []) + gone
                if erased:
                    hashes = digest(sorted(erased.hashes))
                    run.stage("erased", partial(_save, erased), lambda _: "noted", hashes)
                if not fresh:
                    _revise(run, old, before["ingest"], rows, add, new, scratch, bool(remove))
                else:
                    take_export(run, fresh, old, before["ingest"]["counts"], rows, force)
                    if add:
                        new, last = _read(run, add, erased, scratch), workspace.stages["ingest"]
                        _revise(run, run.snapshot, last, rows[:0], add, new, scratch, bool(remove))
                        workspace.stages["ingest"]["with"] = add.fingerprint()
                list_items(run)
                embed(run)
                if fresh:
                    found = changes(old, run.snapshot, rows)
                    told = found | ({"erased": len(rows)} if remove else {})
                    run.say("update", ", ".join(f"{n:,} {name}" for name, n in told.items()))
                _carry_explainer(run, old, before)
                workspace.release(run.settings)
        else:
            run.say("update", "the workspace has these changes already")
            if remove:
                workspace.manifest.setdefault("erasing", [])

    workspace.sweep(erasing=False)
    clear_old_wordings(run)
    if unknown:
        run.say("update", f"{unknown:,} of those to erase are not here, and will be kept out")
    finish_erasure(run)
    return found


def note_what_is_due(run: Run) -> None:
    """Committed with a change, so that an update which is killed after it can be finished."""
    manifest, current = run.workspace.manifest, run.snapshot.stages
    built = (name for name in ("explain", "evaluate", "report") if name in current)
    manifest["due"] = manifest.get("due", {}) | {n: manifest["stages"][n]["inputs"] for n in built}


def finish_erasure(run: Run) -> None:
    """Clears erased text from all that no manifest commits, if an erasure has yet to."""
    if (gone := run.workspace.manifest.get("erasing")) is None:
        return
    run.workspace.sweep(erasing=True)
    clear_old_wordings(run)
    snapshot = run.snapshot
    snapshot.record.erase(snapshot.corpus)
    snapshot.answers.keep(lambda review_id: snapshot.corpus.find(review_id) is not None)
    homes = run.tracker.delete_reports()
    for version in registry.holding(run, homes, np.array(gone, np.uint64)):
        run.say("warning", f"erased reviews are still in the registered version {version}")
    del run.workspace.manifest["erasing"]
    run.workspace.remember(run.settings)


def _has(corpus: Corpus, record: Counts, export: Source, add: Source | None) -> bool:
    """Whether the reviews are those of that export, with no additions but those."""
    same = record["inputs"]["reviews"] == export.fingerprint()
    return same and (
        not corpus.added.any() or bool(add and record.get("with") == add.fingerprint())
    )


def _adds(new: Corpus | None, old: Corpus) -> bool:
    return bool(new and not np.isin(new.id_hashes, old.id_hashes).all())


def _read(run: Run, source: Source, erased: Erased, scratch: Location) -> Corpus | None:
    config = run.settings.data.model_copy(
        update={"split": "none", "scale": run.snapshot.corpus.scale}
    )
    old, last = run.snapshot.corpus, run.workspace.stages["ingest"]["counts"]
    known = Known(old.users, old.items, old, last.get("nobody", ()), run.snapshot.parents())
    counts = write_corpus(source, config, run.settings.seed, scratch, erased, (), True, known)
    require_users(source, counts, last)
    for note in set_aside(counts):
        run.say("update", note)
    return Corpus(scratch) if counts["reviews"] else None


def _save(erased: Erased, _: Snapshot, out: Location) -> Counts:
    erased.save(out)
    return {}


def _revise(
    run: Run,
    old: Snapshot,
    last: Counts,
    rows: np.ndarray,
    add: Source | None,
    new: Corpus | None,
    scratch: Location,
    erasing: bool,
) -> None:
    """A bad row has no author that could be matched, so an erasure empties them all."""

    def work(_: Snapshot, out: Location) -> Counts:
        sizes = revise(old.corpus, rows, new, old.settings.data.shard_reviews, out)
        files = (old.folder("ingest") / "rejected").children() + (scratch / "rejected").children()
        for number, file in enumerate(files):
            table = file.read_table()
            if erasing:
                table = table.set_column(2, "content", pa.nulls(len(table), pa.string()))
            (out / "rejected" / shard_file(number)).write_table(table)
        return last["counts"] | sizes | {"erased": len(rows)}

    inputs = last["inputs"] | {"revision": digest(last["fingerprint"], add and add.fingerprint())}
    summary = "{added:,} added, {erased:,} erased; now {reviews:,} reviews".format_map
    run.stage("ingest", work, summary, inputs, sources=last["sources"])


def _carry_explainer(run: Run, old: Snapshot, before: dict[str, Counts]) -> None:
    """As its models are marked as carried, the next `prag train` trains them."""

    def work(stage: str, reads: Snapshot, out: Location) -> Counts:
        carry(old, reads, stage, out)
        return dict(before[stage]["counts"])

    def keep(stage: str) -> None:
        run.stage(stage, partial(work, stage), lambda _: "kept", {"carried": old.stages[stage]})

    summarised = "summaries" in run.workspace.manifest["models"]["explainer"]["stages"]
    for stage in ("retriever", "keywords", "marginal", "mirror"):
        if stage in old.stages:
            keep(stage)
    if "points" in old.stages:
        tag_clauses(run)
        if "topics" in old.stages:
            keep("topics")
        else:  # the points of format 1 have none
            find_topics(run)
        find_points(run)
    if summarised and run.settings.explain.by_points:
        write_summaries(run)
