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
    snapshot, metrics = run.snapshot, Counts()
    for stage in (stage for stage in ("score", "replay") if stage in snapshot.stages):
        metrics |= (snapshot.folder(stage) / "metrics.json").read_json()
    if "recommender" in metrics:
        metrics["recommender"]["model"] = snapshot.served
    (out / "metrics.json").write_json(metrics)
    run.tracker.log("", {name: part for name, part in metrics.items() if name != "popularity"})
    if "sessions" not in metrics:
        return {}
    return {"model": snapshot.served} | metrics["sessions"][snapshot.served]


def _summary(served: Counts) -> str:
    text = "; {model} serves, with HR@20 {hr_at_20:.4f} and MRR@20 {mrr_at_20:.4f}"
    return "wrote metrics.json" + (text.format_map(served) if served else "")
