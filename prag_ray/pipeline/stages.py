"""Every stage, in order."""

from prag_ray.data.sample import sample_files
from prag_ray.data.tables import Source
from prag_ray.errors import UserError
from prag_ray.pipeline.embed import embed
from prag_ray.pipeline.evaluate import evaluate
from prag_ray.pipeline.explain import explain_test_pairs
from prag_ray.pipeline.ingest import ingest
from prag_ray.pipeline.report import report
from prag_ray.pipeline.run import Run
from prag_ray.pipeline.train import train


def run_all(run: Run, reviews: Source | None, items: Source | None) -> None:
    ingest(run, reviews, items)
    embed(run)
    train(run)
    explain_test_pairs(run)
    evaluate(run)
    report(run)


def run_sample(run: Run) -> None:
    """Every stage on the bundled sample, unless that would replace a user's own reviews."""
    folder = run.workspace.root / "sample"
    last = run.workspace.stages.get("ingest", {}).get("sources", {}).get("reviews")
    if last and not last["uri"].endswith("/sample/synthetic_reviews.csv"):
        raise UserError(f"{run.workspace.root}: holds other reviews. Give the demo a new folder.")
    run.say("demo", "the sample is synthetic: its shop, shoppers and reviews are invented")
    files = sample_files()
    for name, content in files.items():
        (folder / name).write_bytes(content)
    run_all(run, *(Source(str(folder / name)) for name in files))
