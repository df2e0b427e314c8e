"""The stages that train the recommender: `gru4rec`, `ranker`, and `refit` on all that is known."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from prag_ray.data.events.sessions import Sessions
from prag_ray.data.splits import TRAIN, VALID
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.runtime.run import Counts, Run
from prag_ray.workspace.snapshot import FITTED_ON, Snapshot

if TYPE_CHECKING:
    from prag_ray.learn.loop import Training

SHARD_TARGETS = 2500
JURY_EVERY = 5  # one validation session in so many chooses the model, and tunes nothing


def train_recommender(run: Run) -> None:
    _train_gru(run, "gru4rec")
    run.stage("ranker", partial(_tune, run), _summary)
    _train_gru(run, "refit")


def validation(snapshot: Snapshot) -> tuple[Sessions, Sessions]:
    """The latest validation sessions, over the training items: those that tune, and the jury."""
    valid = snapshot.log.sessions(VALID).among(snapshot.log.counts(TRAIN) > 0)
    later = np.cumsum(valid.lengths()[::-1] - 1)[::-1] - valid.lengths() + 1
    valid = valid.where(later < snapshot.settings.ranker.targets)
    jury = np.arange(len(valid)) % JURY_EVERY == 0
    return valid.where(~jury), valid.where(jury)


def in_shards(sessions: Sessions) -> list[Sessions]:
    """Runs of sessions with about `SHARD_TARGETS` targets."""
    targets = sessions.lengths() - 1
    shards = (np.cumsum(targets) - targets) // SHARD_TARGETS
    return [sessions.where(shards == shard) for shard in np.unique(shards)]


def read_trials(folder: Location, shards: range) -> list[dict[str, np.ndarray]]:
    return [(folder / f"{n}.safetensors").read_arrays() for n in shards]


def write_trials(folder: Location, shard: int, arrays: dict[str, np.ndarray]) -> None:
    (folder / f"{shard}.safetensors").write_arrays(arrays)


def _train_gru(run: Run, stage: str) -> None:
    def work(out: Location) -> Counts:
        from prag_ray.runtime import training

        return training.train(run, stage, partial(_gru_training, run.snapshot, stage), out)

    run.stage(stage, work, "GRU4Rec on {events:,} events, {epochs} epochs".format_map)


def _gru_training(snapshot: Snapshot, stage: str) -> "Training":
    from prag_ray.sessions.gru.training import GruTraining

    log, settings = snapshot.log, snapshot.settings
    sessions = log.sessions(*FITTED_ON[stage])
    return GruTraining(
        sessions, len(log.items), settings.gru4rec, settings.seed, settings.compute.device
    )


def _tune(run: Run, out: Location) -> Counts:
    from prag_ray.runtime.shards import map_shards
    from prag_ray.sessions.propensity import fit_gamma

    snapshot = run.snapshot
    if not (out / "choices.json").exists():
        gamma = fit_gamma(snapshot.log.counts(TRAIN))
        tuning, jury = (len(in_shards(sessions)) for sessions in validation(snapshot))
        shards = range(tuning + jury)
        map_shards(run, "ranker", partial(_replayer, snapshot, gamma, out), shards, out, "cpu")
        worker = partial(_chooser, snapshot, shards[:tuning], shards[tuning:], out)
        [choices] = map_shards(run, "ranker", worker, [0], out / "fit", "cpu")
        (out / "choices.json").write_json(choices | {"gamma": gamma})
    (out / "trials").remove()
    return (out / "choices.json").read_json()


def _replayer(
    snapshot: Snapshot, gamma: float, out: Location, device: Device, threads: int
) -> Callable[[int], None]:
    from prag_ray.sessions.slates import Slates
    from prag_ray.sessions.trials import for_tuning

    scorers = snapshot.scorers("gru4rec", gamma)
    slates, work = (
        Slates(scorers),
        [p for sessions in validation(snapshot) for p in in_shards(sessions)],
    )
    return lambda n: write_trials(out / "trials", n, for_tuning(scorers, slates, work[n]))


def _chooser(
    snapshot: Snapshot, tuning: range, jury: range, out: Location, device: Device, threads: int
) -> Callable[[int], Counts]:
    from prag_ray.sessions.choices import choose

    def work(_: int) -> Counts:
        seen, unseen = (read_trials(out / "trials", shards) for shards in (tuning, jury))
        blends, ranker, ndcg = choose(
            seen, unseen, snapshot.settings.ranker, snapshot.settings.seed, threads
        )
        if ranker:
            ranker.save(out)
        winner = max(ndcg, key=ndcg.__getitem__, default="constant")
        return {"blends": asdict(blends), "winner": winner, "ndcg_at_20": ndcg}

    return work


def _summary(choices: Counts) -> str:
    if not (ndcg := choices["ndcg_at_20"]):
        return "no session could be held out, so an even blend serves"
    return f"{choices['winner']} wins on validation, with NDCG@20 {max(ndcg.values()):.4f}"
