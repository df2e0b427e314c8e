"""What the stages `score` and `compare` share, so that both score a text in the same way."""

from collections.abc import Callable
from functools import partial

from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.metrics.judge import Judging
from prag_ray.metrics.mauve import is_installed, mauve_scores
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.workspace.snapshot import Snapshot


def judging(reads: Snapshot, pairs: int) -> Judging:
    settings = reads.settings
    return Judging(
        reads.embeddings,
        reads.corpus.test_sample(pairs, settings.seed),
        settings.encoder,
        settings.evaluate,
        settings.check.batch_tokens,
        settings.seed,
    )


def mauve(run: Run, texts: dict[str, list[str]], references: list[str], out: Location) -> Counts:
    """By system, and empty where it is not installed."""
    if not is_installed():
        return {}
    worker = partial(_worker, texts, references, run.settings.evaluate.mauve_model)
    return map_shards(run, "mauve", worker, [0], out / "mauve", run.settings.compute.device)[0]


def _worker(
    systems: dict[str, list[str]], references: list[str], model: str, device: Device, threads: int
) -> Callable[[int], Counts]:
    return lambda _: mauve_scores(systems, references, model, device)
