"""The stage `score`: the metrics of ratings, queries and explanations."""

from collections.abc import Callable
from functools import partial

from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.errors import UserError
from prag_ray.metrics import mauve
from prag_ray.metrics.intervals import bounded, mean_interval
from prag_ray.metrics.scorer import CONTROLS
from prag_ray.runtime.run import Counts, Run
from prag_ray.stages.retriever import train_mirror
from prag_ray.stages.score.ratings import rating_metrics, rating_scorer
from prag_ray.workspace.snapshot import Snapshot


def score(run: Run) -> None:
    settings = run.settings
    if settings.check.enabled and settings.evaluate.judge_model == settings.check.model:
        raise UserError(
            "evaluate.judge_model: the model that gates cannot also judge. Name another."
        )
    run.require("explain")
    if settings.evaluate.agreement and run.workspace.stages["explain"]["counts"]["pairs"]:
        train_mirror(run)
    run.stage("score", partial(_score, run), _summary, {"mauve": mauve.is_installed()})


def _score(run: Run, out: Location) -> Counts:
    from prag_ray.metrics.summary import summarise
    from prag_ray.runtime.shards import map_shards

    snapshot, device = run.snapshot, run.settings.compute.device
    reports = map_shards(
        run, "score", partial(_scorer, snapshot), range(snapshot.corpus.shards), out, device
    )
    metrics = rating_metrics(snapshot, [report["ratings"] for report in reports])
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
        if mauve.is_installed() and ours.get("n", 0) >= mauve.MIN_TEXTS:
            texts = {
                name: [r["text"] for r in records if r["system"] == name]
                for name in ("prag", *CONTROLS)
            }
            references = [record["reference"] for record in records if "reference" in record]
            worker = partial(mauve_worker, texts, references, run.settings.evaluate.mauve_model)
            [scores] = map_shards(run, "score", worker, [0], out / "mauve", device)
            for system, figure in scores.items():
                metrics["controls"].get(system, ours)["mauve"] = figure
    (out / "metrics.json").write_json(metrics)
    return metrics


def _scorer(snapshot: Snapshot, device: Device, threads: int) -> Callable[[int], Counts]:
    from prag_ray.stages.score.texts import TextScorer

    ratings, texts = rating_scorer(snapshot, device), TextScorer(snapshot, device, threads)
    return lambda shard: {"ratings": ratings(shard)} | texts(shard)


def mauve_worker(
    systems: dict[str, list[str]], references: list[str], model: str, device: Device, threads: int
) -> Callable[[int], Counts]:
    return lambda _: mauve.mauve_scores(systems, references, model, device)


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
