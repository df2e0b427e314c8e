"""The stages that train GRU4Rec: `gru4rec` on the training sessions, and `refit` on all known."""

from collections.abc import Callable
from functools import partial

from prag_ray.data.events.sessions import Sessions
from prag_ray.data.splits import TRAIN
from prag_ray.data.storage.location import Location
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.training import Build, Course
from prag_ray.sessions.config import GruConfig
from prag_ray.sessions.gru.training import GruTraining
from prag_ray.sessions.warm import SQUARES, Start
from prag_ray.stages.warm_start import UNTIL, last_recommender, start_from
from prag_ray.workspace.recommender import FITTED_ON
from prag_ray.workspace.snapshot import Snapshot


def gru_courses(run: Run) -> dict[str, Course]:
    """The first goes on from the last model's where it can, and the second from the first."""
    workspace = run.workspace
    first = workspace.folder("gru4rec", workspace.fingerprint("gru4rec", run.settings))
    return {
        "gru4rec": Course("gru4rec", partial(_build, _first, last_recommender(run)), _summary),
        "refit": Course("refit", partial(_build, _second, first), _summary),
    }


def _build(training: Callable[..., GruTraining], earlier: object, reads: Snapshot) -> Build:
    return partial(training, reads, earlier)


class _Dated(GruTraining):
    until: int

    def finish(self, out: Location) -> dict[str, float]:
        (out / UNTIL).write_json(self.until)
        return super().finish(out)


def _first(reads: Snapshot, last: Snapshot | None) -> GruTraining:
    training = _Dated(*_arguments(reads, "gru4rec"), start_from(last, "gru4rec", reads.log))
    training.until = int(reads.log.ends(TRAIN).max())
    return training


def _second(reads: Snapshot, first: Location) -> GruTraining:
    is_warm = reads.settings.gru4rec.warm and (first / SQUARES).exists()
    start = Start(first, len(reads.log.sessions(TRAIN))) if is_warm else None
    return GruTraining(*_arguments(reads, "refit"), start)


def _arguments(reads: Snapshot, stage: str) -> tuple[Sessions, int, GruConfig, int, str]:
    log, own = reads.log, reads.settings
    return (
        log.sessions(*FITTED_ON[stage]),
        len(log.items),
        own.gru4rec,
        own.seed,
        own.compute.device,
    )


def _summary(counts: Counts) -> str:
    text = "GRU4Rec on {events:,} events, {epochs} epochs".format_map(counts)
    return text + ", from earlier weights" * bool(counts.get("warm"))
