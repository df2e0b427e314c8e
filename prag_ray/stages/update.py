"""`prag update`: adds and erases reviews, and carries the trained weights over to the result."""

import tempfile
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow as pa

from prag_ray.data.cells.ids import Known
from prag_ray.data.ids import UNKNOWN
from prag_ray.data.read.source import Source
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.erasure import Erased
from prag_ray.data.reviews.ingest import write_corpus
from prag_ray.data.reviews.revision import revise
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.errors import UserError
from prag_ray.retrieve.config import IDS
from prag_ray.runtime import registry
from prag_ray.runtime.run import Counts, Run
from prag_ray.stages.clauses import tag_clauses
from prag_ray.stages.embed import embed
from prag_ray.stages.evaluate import evaluate
from prag_ray.stages.explain import explain_test_pairs
from prag_ray.stages.ingest.notes import set_aside
from prag_ray.stages.ingest.stage import list_items
from prag_ray.stages.points import find_points
from prag_ray.stages.report import report
from prag_ray.stages.summaries import write_summaries
from prag_ray.stages.topics import find_topics
from prag_ray.stages.wordings import carry_wordings, clear_old_wordings
from prag_ray.workspace.explainer import StoredMarginal
from prag_ray.workspace.plan import MODELS
from prag_ray.workspace.snapshot import Snapshot


def update(run: Run, add: Source | None, remove: Source | None) -> None:
    """The change takes effect whole or not at all. What was built on the reviews is made again."""
    run.require(*MODELS["explainer"].needed(run.settings))
    old, before = run.snapshot, dict(run.workspace.stages)
    summarised = "summaries" in run.workspace.manifest["models"]["explainer"]["stages"]
    erased = Erased(old.folder("erased") if "erased" in old.stages else None)
    known = len(erased.hashes)
    rows, unknown = erased.take(remove, old.corpus) if remove else (np.zeros(0, int), 0)
    gone = old.corpus.id_hashes[rows].tolist()

    with tempfile.TemporaryDirectory() as scratch:
        new = _read(run, add, erased, Location.of(scratch)) if add else None
        if len(erased.hashes) > known or (
            new and not np.isin(new.id_hashes, old.corpus.id_hashes).all()
        ):
            with run.workspace.together(run.settings):
                _note_what_is_due(run, old, gone if remove else None)
                if erased:
                    run.stage(
                        "erased",
                        partial(_save, erased),
                        lambda _: "noted",
                        digest(sorted(erased.hashes)),
                    )
                last = before["ingest"]
                inputs = last["inputs"] | {
                    "revision": digest(last["fingerprint"], add and add.fingerprint())
                }
                work = partial(
                    _revise, old, rows, new, Location.of(scratch), last["counts"], bool(remove)
                )
                summary = "{added:,} added, {erased:,} erased; now {reviews:,} reviews".format_map
                run.stage("ingest", work, summary, inputs, sources=last["sources"])
                list_items(run)
                embed(run, old.embeddings)
                _carry_models(run, old, before)
                if "points" in old.stages:
                    _carry_points(run, old, before)
                if run.settings.explain.by_points or not len(rows):  # else a prompt may quote them
                    carry_wordings(run, old.wordings)
                if summarised and run.settings.explain.by_points:
                    write_summaries(run)
        else:
            run.say("update", "the workspace has these changes already")
            if remove:
                run.workspace.manifest.setdefault("erasing", [])

    run.workspace.sweep(erasing=False)
    clear_old_wordings(run)
    if unknown:
        run.say("update", f"{unknown:,} of those to erase are not here, and will be kept out")
    finish_erasure(run)
    due = dict(run.workspace.manifest.get("due", {}))
    if "explain" in due:
        asked = due["explain"]
        explain_test_pairs(run, *([asked] if isinstance(asked, str) else asked[:2]))
    for name, stage in (("evaluate", evaluate), ("report", report)):
        if name in due:
            stage(run)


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


def _note_what_is_due(run: Run, old: Snapshot, gone: list[int] | None) -> None:
    """Committed with the change, so that an update which is killed after it can be finished."""
    manifest = run.workspace.manifest
    built = (name for name in ("explain", "evaluate", "report") if name in old.stages)
    manifest["due"] = manifest.get("due", {}) | {n: manifest["stages"][n]["inputs"] for n in built}
    if gone is not None:
        manifest["erasing"] = manifest.get("erasing", []) + gone


def _read(run: Run, source: Source, erased: Erased, scratch: Location) -> Corpus | None:
    config = run.settings.data.model_copy(
        update={"split": "none", "scale": run.snapshot.corpus.scale}
    )
    old, last = run.snapshot.corpus, run.workspace.stages["ingest"]["counts"]
    known = Known(old.users, old.items, old, last.get("nobody", ()), run.snapshot.parents())
    counts = write_corpus(source, config, run.settings.seed, scratch, erased, (), True, known)
    had_users = "user" in last["columns"]
    if had_users and counts["reviews"] and "user" not in counts["columns"]:
        raise UserError(
            f"{source}: no column 'user', which the workspace's reviews have. "
            "Name it with --column user=NAME."
        )
    for note in set_aside(counts):
        run.say("update", note)
    return Corpus(scratch) if counts["reviews"] else None


def _save(erased: Erased, _: Snapshot, out: Location) -> Counts:
    erased.save(out)
    return {}


def _revise(
    old: Snapshot,
    rows: np.ndarray,
    new: Corpus | None,
    scratch: Location,
    counts: Counts,
    erasing: bool,
    _: Snapshot,
    out: Location,
) -> Counts:
    """A bad row has no author that could be matched, so an erasure empties them all."""
    counts = counts | revise(old.corpus, rows, new, old.settings.data.shard_reviews, out)
    files = (old.folder("ingest") / "rejected").children() + (scratch / "rejected").children()
    for number, file in enumerate(files):
        table = file.read_table()
        if erasing:
            table = table.set_column(2, "content", pa.nulls(len(table), pa.string()))
        (out / "rejected" / shard_file(number)).write_table(table)
    return counts | {"erased": len(rows)}


def _carry_models(run: Run, old: Snapshot, before: dict[str, Counts]) -> None:
    """Copies the weights. As they are marked as carried, the next `prag train` replaces them."""
    corpus = run.snapshot.corpus
    lineage = corpus.lineage

    def renumber_ids(out: Location) -> None:
        ids = (out / IDS).read_arrays()
        for name, codes in (("users", lineage.users), ("items", lineage.items)):
            numbers = np.zeros(len(getattr(corpus, name)) + 1, np.int64)
            numbers[codes[codes != UNKNOWN]] = ids[name][:-1][codes != UNKNOWN]
            ids[name] = numbers
        (out / IDS).write_arrays(ids)

    def keep_sample(out: Location) -> None:
        """Another sample would move every query, and so call for other wordings."""
        codes = lineage.users if run.settings.retriever.tie == "user" else lineage.items
        sample = codes[StoredMarginal.of(old).sample]
        (out / "sample.json").write_json(sample[sample != UNKNOWN].tolist() or [0])

    mends = {
        "retriever": renumber_ids,
        "keywords": None,
        "marginal": keep_sample,
        "mirror": renumber_ids,
    }
    for stage, mend in mends.items():
        if stage in old.stages:
            _carry(run, old, stage, before[stage]["counts"], mend)


def _carry_points(run: Run, old: Snapshot, before: dict[str, Counts]) -> None:
    """The points of format 1 have no topics, so they are all found anew."""
    if "topics" in old.stages:
        tag_clauses(run, old.clauses)
        _carry(run, old, "topics", before["topics"]["counts"], None)
        find_points(run, old.folder("points"))
    else:
        tag_clauses(run)
        find_topics(run)
        find_points(run)


def _carry(
    run: Run, old: Snapshot, stage: str, counts: Counts, mend: Callable[[Location], None] | None
) -> None:
    def work(_: Snapshot, out: Location) -> Counts:
        for file in filter(Location.is_file, old.folder(stage).children()):
            file.copy_to(out / file.name)
        if mend:
            mend(out)
        return dict(counts)

    run.stage(stage, work, lambda _: "kept", {"carried": old.stages[stage]})
