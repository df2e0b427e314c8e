"""The stage `evaluate`, which joins the metrics of the explainer and of the recommender."""

from functools import partial

from prag_ray.data.storage.location import Location
from prag_ray.runtime.run import Counts, Run
from prag_ray.stages.replay import replay
from prag_ray.stages.score.stage import score


def evaluate(run: Run) -> None:
    if run.has_reviews:
        score(run)
    if run.has_events:
        replay(run)
    run.stage("evaluate", partial(_join, run), _summary)


def _join(run: Run, out: Location) -> Counts:
    parts, metrics = run.parts, Counts()
    for stage in (stage for stage in ("score", "replay") if stage in parts.stages):
        metrics |= (parts.folder(stage) / "metrics.json").read_json()
    if "recommender" in metrics:
        metrics["recommender"]["model"] = parts.served
    (out / "metrics.json").write_json(metrics)
    run.tracker.log("", {name: part for name, part in metrics.items() if name != "popularity"})
    if "sessions" not in metrics:
        return {}
    return {"model": parts.served} | metrics["sessions"][parts.served]


def _summary(served: Counts) -> str:
    text = "; {model} serves, with HR@20 {hr_at_20:.4f} and MRR@20 {mrr_at_20:.4f}"
    return "wrote metrics.json" + (text.format_map(served) if served else "")
