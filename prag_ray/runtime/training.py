"""Runs the training loop on Ray Train, with a checkpoint after every epoch."""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ray.train

from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError
from prag_ray.learn.config import Schedule
from prag_ray.runtime.capacity import train_pool
from prag_ray.runtime.run import Counts, Run

if TYPE_CHECKING:
    from prag_ray.learn.loop import Lesson, Training

_REPORT_SECONDS = 2
_RETRIES = 2


def teach(
    run: Run,
    topic: str,
    lesson: Callable[[], "Lesson"],
    schedule: Schedule,
    out: Location,
    phase: int = 0,
) -> Counts:
    """`train` with the usual loop. Each `phase` draws other examples for its epochs."""
    return train(run, topic, partial(_loop, lesson, schedule, run.settings.seed + phase), out)


def _loop(lesson: Callable[[], "Lesson"], schedule: Schedule, seed: int) -> "Training":
    from ray.train.torch import prepare_model

    from prag_ray.learn.loop import Loop

    return Loop(lesson(), schedule, seed, prepare_model)


def train(run: Run, topic: str, build: Callable[[], "Training"], out: Location) -> Counts:
    """Runs what `build` gives in each worker, and returns its figures and its curve."""
    result, status = out / "result.json", out / "status.json"
    if not result.exists():
        status.remove()
        with run.progress(topic) as show, _watching(status, show):
            run.connect()
            try:
                _fit(run, build, out)
            except ray.train.TrainingFailedError as error:
                cause = str(error).strip().splitlines()[-1][:300]
                raise UserError(
                    f"{topic}: training failed {_RETRIES + 1} times ({cause}). See {run.log}, and "
                    "run the command again to go on from the last epoch."
                ) from None
        if not result.exists():
            raise UserError(f"{topic}: {status.read_json()['mistake']}")
    (out / "checkpoints").remove()
    status.remove()
    return result.read_json()


def _fit(run: Run, build: Callable[[], "Training"], out: Location) -> None:
    from ray.train.torch import TorchTrainer

    pool, seed = train_pool(run.settings.compute), run.settings.seed
    TorchTrainer(
        lambda: _work(build, seed, pool.threads, out),
        scaling_config=ray.train.ScalingConfig(
            num_workers=pool.size,
            use_gpu=bool(pool.gpus),
            resources_per_worker={"CPU": pool.threads, "GPU": pool.gpus},
        ),
        run_config=ray.train.RunConfig(
            name="checkpoints",  # under a name used before, Ray Train resumes
            storage_path=out.path,
            storage_filesystem=out.fs,
            checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
            failure_config=ray.train.FailureConfig(max_failures=_RETRIES),
        ),
    ).fit()


def _work(build: Callable[[], "Training"], seed: int, threads: int, out: Location) -> None:
    import torch

    torch.set_num_threads(threads)
    torch.manual_seed(seed)
    leader, reported = ray.train.get_context().get_world_rank() == 0, 0.0

    def progress(epoch: int, step: int, steps: int) -> None:
        nonlocal reported
        if leader and time.monotonic() - reported > _REPORT_SECONDS:
            (out / "status.json").write_json({"progress": [f"epoch {epoch}, step", step, steps]})
            reported = time.monotonic()

    try:
        loop = build()
        if checkpoint := ray.train.get_checkpoint():
            with checkpoint.as_directory() as folder:
                loop.load(Path(folder))
        for _ in loop.epochs(progress):
            with tempfile.TemporaryDirectory() as folder:
                if leader:
                    loop.save(Path(folder))
                saved = ray.train.Checkpoint.from_directory(folder) if leader else None
                ray.train.report(loop.curve[-1], checkpoint=saved)
    except UserError as error:  # raised, it would be retried
        (out / "status.json").write_json({"mistake": str(error)})
        return
    if leader:
        figures: dict[str, Any] = {"epochs": len(loop.curve) - 1, "best_epoch": loop.best_epoch}
        (out / "result.json").write_json(figures | loop.finish(out) | {"curve": loop.curve})


@contextmanager
def _watching(status: Location, show: Callable[[str, int, int], None]) -> Iterator[None]:
    """Shows the leader's progress, as Ray Train tells the driver nothing until the end."""
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(_REPORT_SECONDS):
            with suppress(OSError):
                if progress := status.read_json().get("progress"):
                    show(*progress)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
