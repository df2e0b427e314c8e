"""The stage `report`."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from prag_ray.data.storage.location import Location
from prag_ray.metrics.mauve import INSTALL
from prag_ray.report.charts import line_chart, loss_chart
from prag_ray.report.comparison import tables
from prag_ray.report.opening import Census, findings, troubles
from prag_ray.report.page import PRODUCTS, render
from prag_ray.report.study import study_charts
from prag_ray.report.topics import leading_topics
from prag_ray.runtime.run import Counts, Run
from prag_ray.stages.samples import sample_pairs, sample_sessions, sample_summaries, summaries_of
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.summaries import load_summaries

CURVES = {
    "retriever": "Retriever's loss",
    "keywords": "Keyword estimator's loss",
    "reader": "Reader's loss",
    "refit": "GRU4Rec's loss",
}


def report(run: Run) -> None:
    run.stage(
        "report", partial(_write, run), "{examples} examples".format_map, run.snapshot.decided
    )


def _charts(reads: Snapshot, counts: Counts, metrics: Counts) -> dict[str, Any]:
    charts = {}
    for stage in (stage for stage in CURVES if stage in reads.stages):
        result = (reads.folder(stage) / "result.json").read_json()
        charts[CURVES[stage]] = loss_chart(result["curve"], result["best_epoch"])
    if relevance := counts.get("marginal", {}).get("relevance"):
        charts["Marginalisation"] = line_chart(
            {"validation relevance": relevance}, "strength", counts["marginal"]["strength"]
        )
    study = study_charts(metrics["popularity"]) if "popularity" in metrics else {}
    return {"charts": charts, "study": study}


def _topics(reads: Snapshot) -> dict[str, list[tuple[str, int]]]:
    folder, banned = reads.folder("points") / "tallies", reads.record.rules().banned
    return leading_topics((file.read_table() for file in folder.children()), banned)


def _write(run: Run, reads: Snapshot, out: Location) -> Counts:
    counts = {stage: run.workspace.stages[stage]["counts"] for stage in reads.stages}
    metrics = (reads.folder("evaluate") / "metrics.json").read_json()
    with ThreadPoolExecutor(1) as meanwhile:
        drawn = meanwhile.submit(_charts, reads, counts, metrics)
        examples = sample_pairs(run, reads, out) if "explain" in reads.stages else []
        sessions = (
            sample_sessions(run, reads, out) if reads.stages.keys() & {"replay", "checkout"} else []
        )
    products = summaries_of(reads, PRODUCTS) if "summaries" in reads.stages else []
    shown = {"pairs": examples, "sessions": sessions, "summaries": sample_summaries(products)}
    (out / "examples.json").write_json(shown)
    compared = "compare" in reads.stages and reads.folder("compare") / "figures.json"
    census = Census.of(load_summaries(reads).shards()) if "summaries" in reads.stages else None
    page = render(
        findings=findings(counts, metrics, census),
        troubles=troubles(counts),
        topics=_topics(reads) if "topics" in reads.stages else None,
        products=products,
        name=run.workspace.root.name,
        counts=counts,
        metrics=metrics,
        settings=run.settings.flat(),
        **drawn.result(),
        examples=examples,
        sessions=sessions,
        comparison=tables(compared.read_json()) if compared else [],
        install_mauve=INSTALL,
    )
    (out / "report.html").write_bytes(page.encode())
    return {"examples": len(examples) + len(sessions)}
