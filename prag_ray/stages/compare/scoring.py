"""Scores every system's answers with the workspace's encoder and one judge."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from prag_ray.baselines.references import References
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.metrics.comparison import rating_figures, text_figures
from prag_ray.metrics.judge import Judge, Judging
from prag_ray.metrics.scorer import CONTROLS, Record
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.stages.compare.bench import Bench, Exam, System, read_texts
from prag_ray.stages.compare.retrieval import Retrieval
from prag_ray.stages.score.judging import judging, mauve
from prag_ray.workspace.explainer import StoredMarginal

FIGURES, RECORDS = "figures.json", "records.json"
EXAMPLES = 3


def score(run: Run, bench: Bench, systems: list[System]) -> None:
    """Leaves `FIGURES` and `RECORDS` in each system's `scores`."""
    results = {system.name: bench.result(system) for system in systems}
    scores = {system.name: bench.scores(system) for system in systems}
    out = bench.scoring / digest(list(map(str, scores.values())))
    device, seed = run.settings.compute.device, run.settings.seed
    judged = judging(bench.snapshot, run.settings.compare.pairs)
    worker = partial(_scorer, bench.exam.references, judged, results)
    reports = map_shards(run, "compare", worker, bench.exam.shards, out, device)
    pairs = sorted(
        (pair for report in reports for pair in report["pairs"]), key=lambda p: p["turn"]
    )
    records = {
        name: sorted((r for report in reports for r in report[name]), key=lambda r: r["turn"])
        for name in results
    }
    texts = {name: [record["text"] for record in found] for name, found in records.items()}
    likeness = mauve(run, texts, [pair["sentence"] for pair in pairs], out)
    features = {pair["feature"] for pair in pairs if pair["feature"]}
    for name, result in results.items():
        figures = text_figures(records[name], len(pairs), features, seed) | _ratings(bench, result)
        (scores[name] / RECORDS).write_json(records[name])
        (scores[name] / FIGURES).write_json(
            figures | ({"mauve": likeness[name]} if name in likeness else {})
        )
    bench.scoring.remove()


def examples(run: Run, bench: Bench, out: Location) -> list[Counts]:
    """The paper's Table 4: what the first pairs retrieve with marginalisation and without."""
    worker = partial(_exemplar, bench.exam, StoredMarginal.of(bench.snapshot))
    return map_shards(run, "compare", worker, [0], out, run.settings.compute.device)[0]


def _ratings(bench: Bench, result: Location) -> Counts:
    corpus, files = bench.snapshot.corpus, (result / "answers").children()
    if not (files and corpus.scale.rated):
        return {}
    tables = [file.read_table(["row", "rating"]) for file in files]
    rows, ratings = (
        np.concatenate([t[name].to_numpy() for t in tables]) for name in ("row", "rating")
    )
    return rating_figures(
        ratings - corpus.rating[rows], corpus.user[rows], bench.snapshot.settings.seed
    )


def _scorer(
    references: References,
    judged: Judging,
    results: dict[str, Location],
    device: Device,
    threads: int,
) -> Callable[[int], Counts]:
    judge = Judge(judged, device, threads)

    def work(shard: int) -> Counts:
        text, begun = judge.pairs(shard)
        begun.sort(key=lambda pair: pair["row"])
        found = references.of(np.array([pair["row"] for pair in begun], int)).to_pylist()
        pairs = {pair["row"]: pair | own for pair, own in zip(begun, found, strict=True)}
        controls = {row: text.controls(row, judged.seed) for row in pairs}
        records: dict[str, list[Record]] = {}
        for name, result in results.items():
            said: dict[int, Any] = (
                {row: found.get(name) for row, found in controls.items()}
                if name in CONTROLS
                else read_texts(result, shard)
            )
            records[name] = [
                pair | {"text": said[row]} for row, pair in pairs.items() if said.get(row)
            ]
        judge.scored(text, [record for of_system in records.values() for record in of_system])
        return records | {"pairs": list(pairs.values())}

    return work


def _exemplar(
    exam: Exam, stored: StoredMarginal, device: Device, threads: int
) -> Callable[[int], list[Counts]]:
    corpus, retrieval = exam.corpus, Retrieval(stored, device)

    def example(row: int) -> Counts:
        rows = np.array([row])
        shard = int(corpus.shard_of(corpus.item[row]))
        pair = corpus.take(rows).select(["user", "item"]).to_pylist()[0]
        return pair | {
            "row": row,
            "sentence": exam.references.of(rows)["sentence"][0].as_py(),
            "marginalised": retrieval.passages(shard, rows, 1)[0],
            "plain": retrieval.passages(shard, rows, 0)[0],
        }

    return lambda _: list(map(example, exam.sample[:EXAMPLES].tolist()))
