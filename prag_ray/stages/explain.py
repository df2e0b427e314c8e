"""The stage `explain`, for the test pairs, and the same work for a user's file of pairs."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial

import pyarrow as pa

from prag_ray.data.read.source import Source
from prag_ray.data.reviews import pairs
from prag_ray.data.splits import TEST
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.config import Device
from prag_ray.explain.explanation import EXPLANATIONS, Explanation, Request, Wanted, to_table
from prag_ray.runtime.jobs import run_job
from prag_ray.runtime.quarantine import Quarantine
from prag_ray.runtime.run import Counts, Run
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import results_in

#: For a shard: where each bundle's answers go, and its `user`, `item` and columns to pass through.
Bundles = Callable[[Snapshot, Location, int], Iterator[tuple[Location, pa.Table]]]

SESSION = "prag session"  # a column of the items that each pair's user has just seen

_COUNTS = ("pairs", "generated", "quoted", "none", "worded")
SUMMARY = (
    "{pairs:,} pairs: {generated:,} generated, {quoted:,} quoted, {none:,} none; "
    "{worded:,} points newly worded"
)


def explain_test_pairs(run: Run, polarity: Wanted = "auto") -> None:
    def work(out: Location) -> Counts:
        corpus = run.snapshot.corpus
        shards = corpus.shards_of(corpus.part == TEST)
        if not shards:
            (out / "explanations" / shard_file(0)).write_table(to_table([]))
        return _explain(run, run.snapshot, _test_bundles, polarity, shards, out)

    run.stage("explain", work, SUMMARY.format_map, polarity)
    clear_old_wordings(run)


def clear_old_wordings(run: Run) -> None:
    current = run.snapshot.wordings
    for folder in results_in(run.workspace.root / "stages" / "wordings"):
        if folder != current:
            folder.remove()


def explain_file(run: Run, source: Source, destination: Location, polarity: Wanted) -> None:
    counts: Counts = {}

    def answer(models: Mapping[str, Snapshot], out: Location) -> Iterator[pa.RecordBatch]:
        counts.update(answer_pairs(run, models["explainer"], source, polarity, out))
        return pairs.gather((out / "answered").children())

    run_job(run, ["explainer"], source, destination, polarity, answer)
    run.say("explain", f"{SUMMARY.format_map(counts)}; written to {destination}")
    run.tracker.log("pairs", counts)


def answer_pairs(
    run: Run, snapshot: Snapshot, source: Source, polarity: Wanted, out: Location
) -> Counts:
    """Leaves bundles for `pairs.gather` in `out/answered`."""
    if not (note := out / "tasks.json").exists():
        note.write_json(pairs.scatter(source, snapshot.corpus, EXPLANATIONS.names, out / "asked"))
    return _explain(run, snapshot, _file_bundles, polarity, note.read_json(), out)


def _explain(
    run: Run,
    snapshot: Snapshot,
    bundles: Bundles,
    polarity: Wanted,
    shards: list[int],
    out: Location,
) -> Counts:
    from prag_ray.runtime.shards import map_shards

    worker = partial(_explainer, snapshot, bundles, polarity, out)
    reports = map_shards(run, "explain", worker, shards, out, run.settings.compute.device)
    if aside := sum(report.get("aside", 0) for report in reports):
        run.say("warning", f"{aside:,} pairs killed their actors, and have the reason 'set aside'")
    return {name: sum(report.get(name, 0) for report in reports) for name in _COUNTS}


def _explainer(
    snapshot: Snapshot,
    bundles: Bundles,
    polarity: Wanted,
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], Counter[str]]:
    explainer = snapshot.explainer(device, threads)

    def probe(requests: list[Request], rows: slice) -> None:
        explainer.explain(requests[rows])
        explainer.wordings.save()

    def work(shard: int) -> Counter[str]:
        counts = Counter[str]()
        for file, asked in bundles(snapshot, out, shard):
            if not file.exists():
                read = asked.select(
                    [n for n in ("user", "item", SESSION) if n in asked.schema.names]
                )
                requests = [
                    Request(row["user"], row["item"], polarity, row.get(SESSION, ()))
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
                counts["worded"] += explainer.wordings.save()
                file.write_table(answers)
            counts["pairs"] += len(asked)
            written = file.read_table(["kind", "reason"]).to_pydict()
            counts.update(written["kind"], aside=written["reason"].count("set aside"))
        return counts

    return work


def _set_aside(request: Request) -> Explanation:
    polarity = "positive" if request.polarity == "auto" else request.polarity
    return Explanation(request.user, request.item, None, polarity, reason="set aside")


def _test_bundles(
    snapshot: Snapshot, out: Location, shard: int
) -> Iterator[tuple[Location, pa.Table]]:
    corpus = snapshot.corpus
    tests = corpus.reviews(shard).filter(corpus.part[corpus.rows(shard)] == TEST)
    asked = tests.group_by(["user", "item"], use_threads=False).aggregate([])
    yield out / "explanations" / shard_file(shard), asked


def _file_bundles(
    snapshot: Snapshot, out: Location, shard: int
) -> Iterator[tuple[Location, pa.Table]]:
    for bundle in (out / "asked" / str(shard)).children():
        yield out / "answered" / bundle.name, bundle.read_table()
