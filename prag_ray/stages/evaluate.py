"""`prag evaluate`, and its last stage, which joins the metrics of the two models."""

from functools import partial

from prag_ray.data.splits import TEST
from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.schedule import Steps, side_by_side
from prag_ray.stages.baskets import score_baskets
from prag_ray.stages.replay import replay
from prag_ray.stages.retriever import MIRROR
from prag_ray.stages.score.stage import score
from prag_ray.workspace.recommender import StoredRecommender
from prag_ray.workspace.snapshot import Snapshot


def evaluate(run: Run) -> None:
    _require_another_judge(run)
    run.require(*["explain"] * run.has_reviews, *["ranker", "refit"] * run.has_sequences)
    run.require(*["baskets"] * (run.has_events and not run.has_sequences))
    side_by_side(run, scoring(run, retrain=False))
    join_metrics(run)


def scoring(run: Run, retrain: bool) -> Steps:
    """Unless the models are `retrain`ed too, what an update has carried over is kept."""
    stands, stages = run.snapshot, run.workspace.stages
    steps = {"replay": replay} if run.has_sequences else {}
    if run.has_events and (retrain or "baskets" in stands.stages):
        steps["checkout"] = score_baskets
    steps = {
        name: step
        for name, step in steps.items()
        if retrain or name not in stands.stages or not stages[name]["inputs"]
    }
    if not run.has_reviews:
        return steps
    _require_another_judge(run)
    kept = not retrain and "mirror" in stands.stages and stages["retriever"]["inputs"]
    wanted = run.settings.evaluate.agreement and (stands.corpus.part == TEST).any()
    return {**steps, "score": score, **({"mirror": MIRROR} if wanted and not kept else {})}


def join_metrics(run: Run) -> None:
    run.stage("evaluate", partial(_join, run), _summary)


def _require_another_judge(run: Run) -> None:
    check = run.settings.check
    if run.has_reviews and check.enabled and run.settings.evaluate.judge_model == check.model:
        raise UserError(
            "evaluate.judge_model: the model that gates cannot also judge. Name another."
        )


def _join(run: Run, reads: Snapshot, out: Location) -> Counts:
    metrics = Counts()
    for stage in (stage for stage in ("score", "replay", "checkout") if stage in reads.stages):
        metrics |= (reads.folder(stage) / "metrics.json").read_json()
    if about := metrics.get("recommender"):
        about["model"] = StoredRecommender.of(reads).model
    (out / "metrics.json").write_json(metrics)
    run.tracker.log("", {name: found for name, found in metrics.items() if name != "popularity"})
    if not about or "sessions" not in metrics:
        return {}
    return {"model": about["model"]} | metrics["sessions"][about["model"]]


def _summary(served: Counts) -> str:
    text = "; {model} serves, with HR@20 {hr_at_20:.4f} and MRR@20 {mrr_at_20:.4f}"
    return "wrote metrics.json" + (text.format_map(served) if served else "")
