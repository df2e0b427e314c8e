"""`prag run` and `prag demo`: every stage."""

from collections.abc import Callable
from pathlib import Path

from prag_ray.data.read.source import Source
from prag_ray.data.sample import sample_files
from prag_ray.data.storage.cache import cached
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError
from prag_ray.runtime.registry import Registration, register
from prag_ray.runtime.run import Run
from prag_ray.runtime.schedule import side_by_side
from prag_ray.stages.embed import embed
from prag_ray.stages.evaluate import join_metrics, scoring
from prag_ray.stages.explain import explain_test_pairs
from prag_ray.stages.ingest.stage import ingest
from prag_ray.stages.report import report
from prag_ray.stages.summaries import write_summaries
from prag_ray.stages.train import training
from prag_ray.stages.update import finish_erasure
from prag_ray.workspace.inputs import Given


def run_all(run: Run, given: Given, name: str | None = None) -> None:
    """`name` is the model's in the registry, if it is to be registered."""
    wanted = None if name is None else Registration.parse(name)
    ingest(run, given)
    if run.has_reviews or run.has_events:
        _train_and_score(run)
    else:
        run.say("run", "a catalogue alone needs no training, and gives similar products")
    if wanted:
        register(run, wanted)


def _train_and_score(run: Run) -> None:
    if run.has_reviews:
        finish_erasure(run)
        embed(run)
    explaining: dict[str, Callable[[Run], None]] = {}
    if run.has_reviews:
        explaining["explain"] = explain_test_pairs
        if run.settings.explain.by_points:
            explaining["summaries"] = write_summaries
    side_by_side(run, {**training(run), **explaining, **scoring(run, retrain=True)})
    join_metrics(run)
    report(run)


def run_sample(run: Run) -> None:
    """Every stage on the bundled sample, unless that would replace a user's own data."""
    sources = (s for r in run.workspace.stages.values() for s in r.get("sources", {}).values())
    if any("/sample/synthetic_" not in source["uri"] for source in sources):
        raise UserError(f"{run.workspace.root}: holds other data. Give the demo a new folder.")
    run.say("demo", "the sample is synthetic: its shop, shoppers, reviews and clicks are invented")
    files = sample_files()

    def write(folder: Path) -> None:
        for name, content in files.items():
            (Location.of(folder) / name).write_bytes(content)

    # Outside the workspace, so that erasing a review leaves no copy in it.
    folder = cached(f"{digest([content.decode() for content in files.values()])}/sample", write)
    run.say("demo", f"its files are in {folder}")
    run_all(run, Given(*(Source(str(folder / name)) for name in files)))
