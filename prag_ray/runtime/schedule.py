"""Runs stages side by side, each as soon as those that it reads are committed."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from functools import partial

from prag_ray.runtime.run import Run, Stopped
from prag_ray.runtime.threads import in_thread
from prag_ray.runtime.training import Course, train_stages
from prag_ray.workspace.plan import STAGES

_PATIENCE = 10  # seconds that an interrupted run waits for its other stages to stop

#: By stage. Courses are trained in this order, and read no other of the steps.
Steps = Mapping[str, Course | Callable[[Run], None]]


def side_by_side(run: Run, steps: Steps) -> None:
    """All courses share one run of Ray Train. The first failure stops the rest, and is raised."""
    for name, plan in STAGES.items():
        if name in steps:
            run.require(*(stage for stage in plan.needed(run.settings) if stage not in steps))
    run.workspace.awaited = set(steps)
    committed = {name: Future[None]() for name in steps}
    courses = [step for step in steps.values() if isinstance(step, Course)]

    def follow(name: str, step: Callable[[Run], None]) -> None:
        for stage in STAGES[name].needs + STAGES[name].uses + STAGES[name].after:
            while stage in steps and wait([committed[stage]], 0.1).not_done:
                run.check_wanted()
        step(run)
        committed[name].set_result(None)

    lanes = [
        in_thread(partial(train_stages, run, courses, lambda s: committed[s].set_result(None))),
        *(in_thread(partial(follow, n, s)) for n, s in steps.items() if not isinstance(s, Course)),
    ]
    try:
        while wait(lanes, 0.1).not_done and not any(f.done() and f.exception() for f in lanes):
            run.attend()
    except Exception:
        _stop(run, lanes, None)
        raise
    except BaseException:
        _stop(run, lanes, _PATIENCE)
        raise
    _stop(run, lanes, None)
    failures = [error for lane in lanes if (error := lane.exception())]
    if failures:
        raise min(failures, key=lambda error: isinstance(error, Stopped))


def _stop(run: Run, lanes: list[Future[None]], seconds: float | None) -> None:
    """A stage stops when one of its shards ends."""
    if wait(lanes, 0).not_done:
        run.stop()
        wait(lanes, seconds)
