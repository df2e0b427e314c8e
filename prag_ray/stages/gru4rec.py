"""The stages that train GRU4Rec: `gru4rec` on the training sessions, and `refit` on all known."""

from functools import partial

from prag_ray.data.events.sessions import EventLog
from prag_ray.encode.config import Device
from prag_ray.runtime.training import Build, Course
from prag_ray.sessions.config import GruConfig
from prag_ray.sessions.gru.training import GruTraining
from prag_ray.workspace.recommender import FITTED_ON
from prag_ray.workspace.snapshot import Snapshot


def _build(stage: str, reads: Snapshot) -> Build:
    settings = reads.settings
    return partial(
        _training,
        reads.log,
        FITTED_ON[stage],
        settings.gru4rec,
        settings.seed,
        settings.compute.device,
    )


def _training(
    log: EventLog, parts: tuple[int, ...], config: GruConfig, seed: int, device: Device
) -> GruTraining:
    return GruTraining(log.sessions(*parts), len(log.items), config, seed, device)


_SUMMARY = "GRU4Rec on {events:,} events, {epochs} epochs".format_map

GRU4REC = Course("gru4rec", partial(_build, "gru4rec"), _SUMMARY)
REFIT = Course("refit", partial(_build, "refit"), _SUMMARY)
