"""The stage `score`: the metrics of ratings, queries and explanations."""

from collections.abc import Callable
from functools import partial

from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.metrics.intervals import bounded, mean_interval
from prag_ray.metrics.judge import Judging
from prag_ray.metrics.mauve import MIN_TEXTS, is_installed
from prag_ray.metrics.scorer import CONTROLS
from prag_ray.metrics.summary import summarise
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.stages.score.judging import judging, mauve
from prag_ray.stages.score.ratings import rating_metrics, rating_scorer
from prag_ray.stages.score.texts import Scored, TextScorer
from prag_ray.workspace.explainer import StoredExplainer, StoredMarginal
from prag_ray.workspace.snapshot import Snapshot


def score(run: Run) -> None:
    run.stage("score", partial(_score, run), _summary, {"mauve": is_installed()})


def _score(run: Run, reads: Snapshot, out: Location) -> Counts:
    settings, corpus = reads.settings, reads.corpus
    agreement = settings.evaluate.agreement and "mirror" in reads.stages
    topical = settings.explain.by_points and "topics" in reads.stages
    scored = Scored(
        reads.folder("explain") / "explanations",
        StoredExplainer.of(reads),
        StoredMarginal.of(reads, mirror=True) if agreement else None,
        (reads.folder("topics"), reads.clauses) if topical else None,
    )
    worker = partial(_scorer, scored, judging(reads, settings.evaluate.pairs))
    reports = map_shards(run, "score", worker, range(corpus.shards), out, settings.compute.device)
    metrics = rating_metrics(corpus, [report["ratings"] for report in reports])
    kinds = run.workspace.stages["explain"]["counts"]
    if kinds["pairs"]:
        records = sorted(
            (r for report in reports for r in report["texts"]), key=lambda r: r["turn"]
        )
        metrics |= summarise(records, run.settings.seed)
        ours = metrics["explanations"]
        ours |= {
            "coverage": 1 - kinds["none"] / kinds["pairs"],
            "generated": kinds["generated"] / kinds["pairs"],
        }
        if shared := [pair for report in reports for pair in report["agreement"]]:
            ours["agreement_n"], turns = len(shared), range(len(shared))
            for name in shared[0]:
                values = [pair[name] for pair in shared]
                ours |= bounded(name, mean_interval(values, turns, run.settings.seed))
        if ours.get("n", 0) >= MIN_TEXTS:
            texts = {
                name: [r["text"] for r in records if r["system"] == name]
                for name in ("prag", *CONTROLS)
            }
            references = [record["reference"] for record in records if "reference" in record]
            for system, figure in mauve(run, texts, references, out).items():
                metrics["controls"].get(system, ours)["mauve"] = figure
    elif sampled := sum(report["sampled"] for report in reports):
        shares = {
            k: sum(report[k] for report in reports) / sampled for k in ("coverage", "generated")
        }
        metrics["explanations"] = shares | {"validation_pairs": sampled}
    (out / "metrics.json").write_json(metrics)
    return metrics


def _scorer(
    scored: Scored, judged: Judging, device: Device, threads: int
) -> Callable[[int], Counts]:
    ratings = rating_scorer(scored.explainer.marginal.retriever.load("train", device))
    texts = TextScorer(scored, judged, device, threads)
    return lambda shard: {"ratings": ratings(shard)} | texts(shard) | texts.covered(shard)


def _summary(metrics: Counts) -> str:
    if "query" not in metrics:
        return "no review could be held out, so there is nothing to score"
    rmse = "RMSE {rating[rmse]:.4f} (biases {rating[rmse_biases]:.4f}), " * ("rating" in metrics)
    distance = "query distance {query[distance]:.4f} (item mean {query[distance_item_mean]:.4f})"
    text = "on {split}: " + rmse + distance
    shares = [name for name in ("coverage", "entail") if name in metrics.get("explanations", {})]
    return (text + "".join(f", {name} {{explanations[{name}]:.1%}}" for name in shares)).format_map(
        metrics
    )
