"""The stage `ranker`: replays validation sessions, trains the ranker, and chooses the model."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

import numpy as np

from prag_ray.data.events.sessions import EventLog, Sessions
from prag_ray.data.splits import TRAIN, VALID
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.sessions.choices import choose
from prag_ray.sessions.config import RankerConfig
from prag_ray.sessions.features import Slates
from prag_ray.sessions.propensity import fit_gamma
from prag_ray.sessions.trials import for_tuning
from prag_ray.workspace.recommender import StoredScorers
from prag_ray.workspace.snapshot import Snapshot

SHARD_TARGETS = 2500
JURY_EVERY = 5  # one validation session in so many chooses the model, and tunes nothing


def train_ranker(run: Run) -> None:
    run.stage("ranker", partial(_tune, run), _summary)


def validation(log: EventLog, config: RankerConfig) -> tuple[Sessions, Sessions]:
    """The latest validation sessions, over the training items: those that tune, and the jury."""
    valid = log.sessions(VALID).among(log.counts(TRAIN) > 0)
    later = np.cumsum(valid.lengths()[::-1] - 1)[::-1] - valid.lengths() + 1
    valid = valid.where(later < config.targets)
    jury = np.arange(len(valid)) % JURY_EVERY == 0
    return valid.where(~jury), valid.where(jury)


def in_shards(sessions: Sessions) -> list[Sessions]:
    """Runs of sessions with about `SHARD_TARGETS` targets."""
    targets = sessions.lengths() - 1
    shards = (np.cumsum(targets) - targets) // SHARD_TARGETS
    return [sessions.where(shards == shard) for shard in np.unique(shards)]


def trials_file(out: Location, shard: int) -> Location:
    return out / "trials" / f"{shard}.safetensors"


def read_trials(out: Location, shards: range) -> list[dict[str, np.ndarray]]:
    return [trials_file(out, shard).read_arrays() for shard in shards]


def _tune(run: Run, reads: Snapshot, out: Location) -> Counts:
    config, seed = reads.settings.ranker, reads.settings.seed
    if not (out / "choices.json").exists():
        gamma = fit_gamma(reads.log.counts(TRAIN))
        tuning, jury = map(in_shards, validation(reads.log, config))
        shards = range(len(tuning) + len(jury))
        worker = partial(_replayer, StoredScorers.of(reads, "gru4rec"), gamma, tuning + jury, out)
        map_shards(run, "ranker", worker, shards, out, "cpu")
        chooser = partial(_chooser, shards[: len(tuning)], shards[len(tuning) :], config, seed, out)
        [choices] = map_shards(run, "ranker", chooser, [0], out / "fit", "cpu")
        (out / "choices.json").write_json(choices | {"gamma": gamma})
    (out / "trials").remove()
    return (out / "choices.json").read_json()


def _replayer(
    stored: StoredScorers,
    gamma: float,
    shards: list[Sessions],
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], None]:
    slates = Slates(scorers := stored.load(gamma))
    return lambda n: trials_file(out, n).write_arrays(for_tuning(scorers, slates, shards[n]))


def _chooser(
    tuning: range,
    jury: range,
    config: RankerConfig,
    seed: int,
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], Counts]:
    def work(_: int) -> Counts:
        seen, unseen = read_trials(out, tuning), read_trials(out, jury)
        blends, ranker, ndcg = choose(seen, unseen, config, seed, threads)
        if ranker:
            ranker.save(out)
        winner = max(ndcg, key=ndcg.__getitem__, default="constant")
        return {"blends": asdict(blends), "winner": winner, "ndcg_at_20": ndcg}

    return work


def _summary(choices: Counts) -> str:
    if not (ndcg := choices["ndcg_at_20"]):
        return "no session could be held out, so an even blend serves"
    return f"{choices['winner']} wins on validation, with NDCG@20 {max(ndcg.values()):.4f}"
