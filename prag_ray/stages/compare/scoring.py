"""Scores every system's answers with the workspace's encoder and one judge."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.metrics import mauve
from prag_ray.metrics.comparison import rating_figures, text_figures
from prag_ray.metrics.scorer import CONTROLS, Record, ShardText, score_texts
from prag_ray.runtime.run import Counts, Run
from prag_ray.stages.compare.bench import Bench, System, read_texts
from prag_ray.stages.score.stage import mauve_worker

FIGURES, RECORDS = "figures.json", "records.json"
EXAMPLES = 3


def score(run: Run, bench: Bench, systems: list[System]) -> None:
    """Leaves `FIGURES` and `RECORDS` in each system's `scores`."""
    from prag_ray.runtime.shards import map_shards

    results = {system.name: bench.result(system) for system in systems}
    scores = {system.name: bench.scores(system) for system in systems}
    out = bench.scoring / digest(list(map(str, scores.values())))
    device, seed = run.settings.compute.device, run.settings.seed
    reports = map_shards(
        run, "compare", partial(_scorer, bench, results), bench.shards, out, device
    )
    pairs = sorted(
        (pair for report in reports for pair in report["pairs"]), key=lambda p: p["turn"]
    )
    records = {
        name: sorted((r for report in reports for r in report[name]), key=lambda r: r["turn"])
        for name in results
    }
    likeness: Counts = {}
    if mauve.is_installed():
        texts = {name: [record["text"] for record in found] for name, found in records.items()}
        references, model = [pair["sentence"] for pair in pairs], run.settings.evaluate.mauve_model
        [likeness] = map_shards(
            run,
            "compare",
            partial(mauve_worker, texts, references, model),
            [0],
            out / "mauve",
            device,
        )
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
    from prag_ray.runtime.shards import map_shards

    return map_shards(
        run, "compare", partial(_exemplar, bench), [0], out, run.settings.compute.device
    )[0]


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
    bench: Bench, results: dict[str, Location], device: Device, threads: int
) -> Callable[[int], Counts]:
    from prag_ray.stages.score.texts import Judge

    snapshot, judge = bench.snapshot, Judge(bench.snapshot, device, threads)
    turns = {row: turn for turn, row in enumerate(bench.sample.tolist())}

    def work(shard: int) -> Counts:
        rows = bench.rows(shard)[1]
        text = ShardText(snapshot.corpus, snapshot.embeddings.every_passage(shard, rows))
        pairs = {
            row: reference
            | {"row": row, "turn": turns[row], "user": int(snapshot.corpus.user[row])}
            for row, reference in zip(
                rows.tolist(), bench.references.of(rows).to_pylist(), strict=True
            )
        }
        controls = {row: text.controls(row, snapshot.settings.seed) for row in pairs}
        records: dict[str, list[Record]] = {}
        for name, result in results.items():
            said: dict[int, Any] = (
                {row: found.get(name) for row, found in controls.items()}
                if name in CONTROLS
                else read_texts(result, shard)
            )
            records[name] = [
                pair
                | {"text": said[row], "judged": pair["turn"] < snapshot.settings.evaluate.judged}
                for row, pair in pairs.items()
                if said.get(row)
            ]
        score_texts(
            text, [r for found in records.values() for r in found], judge.encode, judge.entails
        )
        return records | {"pairs": list(pairs.values())}

    return work


def _exemplar(bench: Bench, device: Device, threads: int) -> Callable[[int], list[Counts]]:
    from prag_ray.stages.compare.retrieval import Retrieval

    corpus, retrieval = bench.snapshot.corpus, Retrieval(bench.snapshot, device)

    def example(row: int) -> Counts:
        rows = np.array([row])
        shard = int(corpus.shard_of(corpus.item[row]))
        pair = corpus.take(rows).select(["user", "item"]).to_pylist()[0]
        return pair | {
            "row": row,
            "sentence": bench.references.of(rows)["sentence"][0].as_py(),
            "marginalised": retrieval.passages(shard, rows, 1)[0],
            "plain": retrieval.passages(shard, rows, 0)[0],
        }

    return lambda _: list(map(example, bench.sample[:EXAMPLES].tolist()))
