"""The stage `explain`, for the test pairs, and the same work for a user's file of pairs."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from prag_ray.data.read.source import Source
from prag_ray.data.reviews import pairs
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.splits import TEST
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.config import Device
from prag_ray.explain.explainer import Explainer
from prag_ray.explain.explanation import EXPLANATIONS, Explanation, Request, Wanted, to_table
from prag_ray.runtime.jobs import run_job
from prag_ray.runtime.quarantine import Quarantine
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.stages.lists import SESSION
from prag_ray.stages.train import EVIDENCE
from prag_ray.stages.wordings import clear_old_wordings
from prag_ray.workspace.explainer import StoredExplainer
from prag_ray.workspace.snapshot import Snapshot

#: For a shard: where each bundle's answers go, and its `user`, `item` and columns to pass through.
Bundles = Callable[[Location, int], Iterator[tuple[Location, pa.Table]]]


_COUNTS = ("pairs", "generated", "quoted", "edited", "none", "worded")


class Asking(NamedTuple):
    """What holds for all the pairs of a job."""

    polarity: Wanted
    language: str | None = None


def summary(counts: Counts) -> str:
    edited = "{edited:,} edited, " * bool(counts["edited"])
    kinds = "{generated:,} generated, {quoted:,} quoted, " + edited + "{none:,} none"
    return ("{pairs:,} pairs: " + kinds + "; {worded:,} points newly worded").format_map(counts)


def explain_test_pairs(run: Run, polarity: Wanted = "auto", language: str | None = None) -> None:
    if run.settings.explain.by_points and "points" not in run.workspace.stages:
        run.require("marginal", "keywords")
        for step in EVIDENCE.values():  # the paper's method has done without them
            step(run)

    def work(reads: Snapshot, out: Location) -> Counts:
        corpus = reads.corpus
        shards = corpus.shards_of(corpus.part == TEST)
        if not shards:
            (out / "explanations" / shard_file(0)).write_table(to_table([]))
        return _explain(
            run,
            StoredExplainer.of(reads),
            partial(_test_bundles, corpus),
            Asking(polarity, language),
            shards,
            out,
        )

    decided = run.snapshot.decided
    inputs = [polarity, language, decided] if language or decided else polarity
    run.stage("explain", work, summary, inputs)
    clear_old_wordings(run)


def explain_file(run: Run, source: Source, destination: Location, asking: Asking) -> None:
    counts: Counts = {}

    def answer(models: Mapping[str, Snapshot], out: Location) -> Iterator[pa.RecordBatch]:
        counts.update(answer_pairs(run, models["explainer"], source, asking, out))
        return pairs.gather((out / "answered").children())

    run_job(run, ["explainer"], source, destination, asking, answer)
    run.say("explain", f"{summary(counts)}; written to {destination}")
    run.tracker.log("pairs", counts)


def answer_pairs(
    run: Run, snapshot: Snapshot, source: Source, asking: Asking, out: Location
) -> Counts:
    """Leaves bundles for `pairs.gather` in `out/answered`."""
    if not (note := out / "tasks.json").exists():
        note.write_json(pairs.scatter(source, snapshot.corpus, EXPLANATIONS.names, out / "asked"))
    return _explain(run, StoredExplainer.of(snapshot), _file_bundles, asking, note.read_json(), out)


def _explain(
    run: Run,
    stored: StoredExplainer,
    bundles: Bundles,
    asking: Asking,
    shards: list[int],
    out: Location,
) -> Counts:
    worker = partial(_explainer, stored, bundles, asking, out)
    reports = map_shards(run, "explain", worker, shards, out, run.settings.compute.device)
    if aside := sum(report.get("aside", 0) for report in reports):
        run.say("warning", f"{aside:,} pairs killed their workers, and have the reason 'set aside'")
    return {name: sum(report.get(name, 0) for report in reports) for name in _COUNTS}


def _explainer(
    stored: StoredExplainer,
    bundles: Bundles,
    asking: Asking,
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], Counter[str]]:
    explainer = stored.load(device, threads)

    def probe(requests: list[Request], rows: slice) -> None:
        explainer.explain(requests[rows])
        saved(stored, explainer)

    def work(shard: int) -> Counter[str]:
        counts = Counter[str]()
        for file, asked in bundles(out, shard):
            if not file.exists():
                read = asked.select(
                    [n for n in ("user", "item", SESSION) if n in asked.schema.names]
                )
                requests = [
                    Request(
                        row["user"],
                        row["item"],
                        asking.polarity,
                        row.get(SESSION, ()),
                        asking.language,
                    )
                    for row in read.to_pylist()
                ]
                aside = set(
                    Quarantine(out, shard).screen(
                        len(requests), partial(probe, requests), file.name
                    )
                )
                kept = iter(
                    explainer.explain([r for n, r in enumerate(requests) if n not in aside])
                )
                answers = to_table(
                    [_set_aside(r) if n in aside else next(kept) for n, r in enumerate(requests)]
                )
                for name in asked.column_names[2:]:
                    answers = answers.append_column(asked.field(name), asked[name])
                counts["worded"] += saved(stored, explainer)
                file.write_table(answers)
            counts["pairs"] += len(asked)
            written = file.read_table(["kind", "reason"]).to_pydict()
            counts.update(written["kind"], aside=written["reason"].count("set aside"))
        return counts

    return work


def saved(stored: StoredExplainer, explainer: Explainer) -> int:
    """A job's model may be gone, with reviews that have been erased and must not be stored."""
    if not stored.keywords.exists():
        raise FileNotFoundError(str(stored.keywords))
    return explainer.wordings.save()


def _set_aside(request: Request) -> Explanation:
    polarity = "positive" if request.polarity == "auto" else request.polarity
    return Explanation(request.user, request.item, None, polarity, reason="set aside")


def _test_bundles(corpus: Corpus, out: Location, shard: int) -> Iterator[tuple[Location, pa.Table]]:
    tests = corpus.reviews(shard).filter(corpus.part[corpus.rows(shard)] == TEST)
    asked = tests.group_by(["user", "item"], use_threads=False).aggregate([])
    yield out / "explanations" / shard_file(shard), asked


def _file_bundles(out: Location, shard: int) -> Iterator[tuple[Location, pa.Table]]:
    if not (bundles := (out / "asked" / str(shard)).children()):
        raise FileNotFoundError(str(out / "asked" / str(shard)))
    for bundle in bundles:
        yield out / "answered" / bundle.name, bundle.read_table()
