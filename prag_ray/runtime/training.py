"""Trains models one after another in one run of Ray Train, which resumes from a checkpoint."""

import tempfile
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import ray.train
import torch
from ray.train.torch import TorchTrainer, prepare_model
from threadpoolctl import threadpool_limits

from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError
from prag_ray.learn.config import Schedule
from prag_ray.learn.loop import Lesson, Loop, Training, place_among_workers
from prag_ray.runtime.capacity import Pool, train_pool
from prag_ray.runtime.cluster import connected
from prag_ray.runtime.run import Counts, Run, Stopped
from prag_ray.runtime.threads import in_thread
from prag_ray.workspace.plan import TRAINING
from prag_ray.workspace.snapshot import Snapshot

_REPORT_SECONDS = 2  # between notes of progress, and between one worker's checkpoints
_RETRIES = 2
_RESULT, _OWNER = "result.json", "owner.txt"

#: Called in each worker.
Build = Callable[[], Training]


class Course(NamedTuple):
    """A stage that trains one model."""

    stage: str
    build: Callable[[Snapshot], Build]
    summary: Callable[[Counts], str]
    inputs: Any = None


class Fit(NamedTuple):
    topic: str
    build: Build
    out: Location


def looped(lesson: Callable[[], Lesson], schedule: Schedule, seed: int) -> Build:
    """Training with the usual loop, whose examples are drawn by the seed."""
    return partial(_loop, lesson, schedule, seed)


def _loop(lesson: Callable[[], Lesson], schedule: Schedule, seed: int) -> Training:
    return Loop(lesson(), schedule, seed, prepare_model)


def train_stages(
    run: Run, courses: Sequence[Course], committed: Callable[[str], None] | None = None
) -> None:
    """Commits each stage as it ends. Where others wait to be told, half the CPUs are theirs."""
    attempts = {course.stage: run.begin(course.stage, course.inputs) for course in courses}
    tell, last = committed or (lambda _: None), time.monotonic()
    due = {c.stage: (c, attempt) for c in courses if (attempt := attempts[c.stage])}
    for stage in attempts.keys() - due.keys():
        tell(stage)

    def commit(stage: str, counts: Counts) -> None:
        nonlocal last
        course, attempt = due[stage]
        run.commit(attempt._replace(started=last), counts, course.summary)
        last = time.monotonic()
        tell(stage)

    fits = [Fit(course.stage, course.build(a.reads), a.out) for course, a in due.values()]
    if fits:
        train(run, "models" if committed else fits[0].topic, fits, commit, bool(committed))


def train(
    run: Run,
    name: str,
    fits: Sequence[Fit],
    done: Callable[[str, Counts], None],
    sharing: bool = False,
) -> None:
    """`done` gets each one's figures and curve. Checkpoints are kept under `name`."""
    home = run.workspace.root / "stages" / TRAINING / name
    notes = home / uuid.uuid4().hex  # Ray Train tells the driver nothing until the end
    trainer = None
    if not all((fit.out / _RESULT).exists() for fit in fits):
        run.hold(connected)
        pool = train_pool(run.settings.compute, sharing)
        trainer = in_thread(partial(_launch, fits, run.settings.seed, pool, home, notes))
    try:
        for topic, _, out in fits:
            with run.progress(topic) as show:
                while trainer and not trainer.done() and not (out / _RESULT).exists():
                    run.check_wanted()
                    if (status := _read(notes)).get("topic") == topic:
                        show(*status["progress"])
                    wait([trainer], 0.2 if home.is_local else _REPORT_SECONDS)
            if trainer and not (out / _RESULT).exists():
                raise _failure(topic, trainer.exception(), notes, run.log)
            done(topic, (out / _RESULT).read_json())
    except BaseException as error:
        if trainer and not trainer.done():
            (notes / "stop").write_bytes(b"")
            wait([trainer], None if isinstance(error, Exception) else 0)
        raise
    wait([trainer] if trainer else [])
    home.remove()


def _read(notes: Location) -> dict[str, Any]:
    with suppress(OSError):
        return (notes / "status.json").read_json()
    return {}


def _failure(topic: str, error: BaseException | None, notes: Location, log: Path) -> BaseException:
    if error is None:
        return UserError(f"{topic}: {_read(notes)['mistake']}")
    if not isinstance(error, ray.train.TrainingFailedError):
        return error
    cause = str(error).strip().splitlines()[-1][:300]
    return UserError(
        f"{topic}: training failed {_RETRIES + 1} times ({cause}). See {log}, and "
        "run the command again to go on from the last epoch."
    )


def _launch(fits: Sequence[Fit], seed: int, pool: Pool, home: Location, notes: Location) -> None:
    TorchTrainer(
        lambda: _work(fits, seed, pool.threads, notes),
        scaling_config=ray.train.ScalingConfig(
            num_workers=pool.size,
            use_gpu=bool(pool.gpus),
            resources_per_worker={"CPU": pool.threads, "GPU": pool.gpus},
        ),
        run_config=ray.train.RunConfig(
            name="checkpoints",  # under a name used before, Ray Train resumes
            storage_path=home.path,
            storage_filesystem=home.fs,
            checkpoint_config=ray.train.CheckpointConfig(num_to_keep=1),
            failure_config=ray.train.FailureConfig(max_failures=_RETRIES),
        ),
    ).fit()


def _work(fits: Sequence[Fit], seed: int, threads: int, notes: Location) -> None:
    torch.set_num_threads(threads)
    due = [fit for fit in fits if not (fit.out / _RESULT).exists()]
    try:
        for fit in due if not (notes / "stop").exists() else ():
            torch.manual_seed(seed)
            with threadpool_limits(threads):
                _fit(fit, notes)
            if place_among_workers()[1] > 1:
                torch.distributed.barrier()  # the next may go on from what the first worker wrote
    except UserError as error:  # raised, it would be retried
        (notes / "status.json").write_json({"mistake": str(error)})
    except Stopped:
        if place_among_workers()[1] > 1:
            raise  # the others wait for this one, and only a restart frees them


def _fit(fit: Fit, notes: Location) -> None:
    (rank, workers), noted, saved = place_among_workers(), 0.0, 0.0
    owner = "/".join(fit.out.path.rsplit("/", 2)[1:])

    def progress(epoch: int, step: int, steps: int) -> None:
        nonlocal noted
        if rank == 0 and time.monotonic() - noted > _REPORT_SECONDS:
            if (notes / "stop").exists():
                raise Stopped
            status = {"topic": fit.topic, "progress": [f"epoch {epoch}, step", step, steps]}
            (notes / "status.json").write_json(status)
            noted = time.monotonic()

    loop = fit.build()
    if checkpoint := ray.train.get_checkpoint():
        with checkpoint.as_directory() as folder:
            if Path(folder, _OWNER).read_text() == owner:
                loop.load(Path(folder))
    for _ in loop.epochs(progress):
        if workers == 1 and time.monotonic() - saved < _REPORT_SECONDS:
            continue  # reporting so short an epoch would take longer than it did
        with tempfile.TemporaryDirectory() as folder:
            if rank == 0:
                loop.save(Path(folder))
                Path(folder, _OWNER).write_text(owner)
            kept = ray.train.Checkpoint.from_directory(folder) if rank == 0 else None
            ray.train.report(loop.curve[-1], checkpoint=kept)
        saved = time.monotonic()
    if rank == 0:
        figures: dict[str, Any] = {"epochs": len(loop.curve) - 1, "best_epoch": loop.best_epoch}
        (fit.out / _RESULT).write_json(figures | loop.finish(fit.out) | {"curve": loop.curve})
