"""The stage `report`."""

from functools import partial

from prag_ray.data.storage.location import Location
from prag_ray.metrics.mauve import INSTALL
from prag_ray.runtime.run import Counts, Run
from prag_ray.stages.samples import sample_pairs, sample_sessions

CURVES = {
    "retriever": "Retriever's loss",
    "keywords": "Keyword estimator's loss",
    "reader": "Reader's loss",
    "refit": "GRU4Rec's loss",
}


def report(run: Run) -> None:
    run.stage("report", partial(_write, run), "{examples} examples".format_map)


def _write(run: Run, out: Location) -> Counts:
    from prag_ray.report.charts import line_chart, loss_chart
    from prag_ray.report.comparison import tables
    from prag_ray.report.page import render
    from prag_ray.report.study import study_charts

    snapshot, charts = run.snapshot, {}
    counts = {stage: run.workspace.stages[stage]["counts"] for stage in snapshot.stages}
    for stage in (stage for stage in CURVES if stage in snapshot.stages):
        result = (snapshot.folder(stage) / "result.json").read_json()
        charts[CURVES[stage]] = loss_chart(result["curve"], result["best_epoch"])
    if relevance := counts.get("marginal", {}).get("relevance"):
        charts["Marginalisation"] = line_chart(
            {"validation relevance": relevance}, "strength", snapshot.strength
        )
    metrics = (snapshot.folder("evaluate") / "metrics.json").read_json()
    examples = sample_pairs(run, out) if "explain" in snapshot.stages else []
    sessions = sample_sessions(run, out) if "replay" in snapshot.stages else []
    (out / "examples.json").write_json({"pairs": examples, "sessions": sessions})
    compared = "compare" in snapshot.stages and snapshot.folder("compare") / "figures.json"
    page = render(
        name=run.workspace.root.name,
        counts=counts,
        metrics=metrics,
        settings=run.settings.flat(),
        charts=charts,
        study=study_charts(metrics["popularity"]) if "popularity" in metrics else {},
        examples=examples,
        sessions=sessions,
        comparison=tables(compared.read_json()) if compared else [],
        install_mauve=INSTALL,
    )
    (out / "report.html").write_bytes(page.encode())
    return {"examples": len(examples) + len(sessions)}
