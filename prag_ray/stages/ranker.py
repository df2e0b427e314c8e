"""The stage `ranker`: replays validation sessions, trains the ranker, and chooses the model."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

import numpy as np

from prag_ray.data.config import TYPES
from prag_ray.data.events.sessions import EventLog, Sessions
from prag_ray.data.splits import TRAIN, VALID
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.errors import UserError
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.sessions.affinity.model import Affinity, affinity_file
from prag_ray.sessions.choices import choose
from prag_ray.sessions.config import RankerConfig
from prag_ray.sessions.customers import Customers
from prag_ray.sessions.features import Slates
from prag_ray.sessions.propensity import fit_gamma
from prag_ray.sessions.trials import for_tuning, replayed
from prag_ray.workspace.lister import StoredShelf
from prag_ray.workspace.recommender import FITTED_ON, StoredScorers
from prag_ray.workspace.snapshot import Snapshot

SHARD_TARGETS = 2500
JURY_EVERY = 5  # one validation session in so many chooses the model, and tunes nothing
FAIR_JURY = 500  # targets


def train_ranker(run: Run) -> None:
    shelf, knows = shelf_for(run, "ranker")
    run.stage("ranker", partial(_tune, run, shelf), _summary, knows)


def shelf_for(run: Run, stage: str) -> tuple[StoredShelf, list[str] | None]:
    """The shelf, and the stage's inputs: a ranker learns again only from a new kind of column.

    A ranker of format 1 knows no catalogue, and is kept while that has only its own items' titles.
    """
    run.require("events", "items")
    stands = run.snapshot
    shelf, last = StoredShelf.of(stands), run.workspace.stages.get(stage, {})
    if (target := stands.settings.ranker.target) != TYPES[0] and not (
        stands.log.sessions(TRAIN, VALID).types >= TYPES.index(target)
    ).any():
        raise UserError(
            f"ranker.target={target}: the log has no such event. Map its types with "
            "events.types, or use view."
        )
    loaded = shelf.load()
    is_first = stage == "ranker" and stage in stands.stages and "knows" not in last["counts"]
    if (
        is_first
        and not loaded.products.roles
        and not run.workspace.stages["items"]["counts"].get("new")
    ):
        return shelf, None
    return shelf, loaded.offers or None


def validation(log: EventLog, config: RankerConfig) -> tuple[Sessions, Sessions]:
    """The latest validation sessions, over the training items: those that tune, and the jury."""
    known = log.counts(TRAIN) > 0
    valid = log.sessions(VALID).among(known)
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


def _tune(run: Run, shelf: StoredShelf, reads: Snapshot, out: Location) -> Counts:
    config, seed = reads.settings.ranker, reads.settings.seed
    if not (out / "choices.json").exists():
        gamma, knows = fit_gamma(reads.log.counts(TRAIN)), shelf.load().offers
        tuning, jury = map(in_shards, validation(reads.log, config))
        shards, scorers = range(len(tuning) + len(jury)), StoredScorers.of(reads, "gru4rec")
        map_shards(
            run, "ranker", partial(_teacher, reads.log, config, seed, out), [0], out / "fit", "cpu"
        )
        worker = partial(_replayer, scorers, shelf, config, gamma, seed, tuning + jury, out)
        map_shards(run, "ranker", worker, shards, out, "cpu")
        chooser = partial(_chooser, shards[: len(tuning)], shards[len(tuning) :], config, seed, out)
        [choices] = map_shards(run, "ranker", chooser, [1], out / "fit", "cpu")
        (out / "choices.json").write_json(choices | {"gamma": gamma, "knows": knows})
    (out / "trials").remove()
    return (out / "choices.json").read_json()


def _teacher(
    log: EventLog, config: RankerConfig, seed: int, out: Location, device: Device, threads: int
) -> Callable[[int], None]:
    """The vectors that serve go on from those that have not seen the validation sessions."""
    from prag_ray.sessions.affinity.training import RATE, AffinityTraining

    def work(_: int) -> None:
        training = AffinityTraining(len(log.items), seed)
        for fit, epochs, rate in (("gru4rec", config.epochs, RATE), ("refit", 2, RATE / 2)):
            training.fit(log.sessions(*FITTED_ON[fit]), epochs, rate)
            affinity_file(out, fit).write_arrays(training.arrays)

    return work


def _replayer(
    stored: StoredScorers,
    stored_shelf: StoredShelf,
    config: RankerConfig,
    gamma: float,
    seed: int,
    shards: list[Sessions],
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], None]:
    shelf = stored_shelf.load()
    scorers = stored.load(gamma, seed if shelf.ways else None)
    slates = Slates(scorers, Affinity(affinity_file(out, stored.fit), scorers.basis.counts))
    customers = Customers(stored.log.sessions(TRAIN)) if config.history else None

    def work(shard: int) -> None:
        trials = replayed(shards[shard], customers, TYPES.index(config.target))
        trials_file(out, shard).write_arrays(for_tuning(scorers, slates, shelf, trials))

    return work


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
        judged = sum(len(shard["size"]) for shard in unseen if shard)
        blends, ranker, ndcg = choose(seen, unseen, config, seed, threads)
        if ranker:
            ranker.save(out)
        winner = max(ndcg, key=ndcg.__getitem__, default="constant")
        return {"blends": asdict(blends), "winner": winner, "ndcg_at_20": ndcg, "jury": judged}

    return work


def _summary(choices: Counts) -> str:
    if not (ndcg := choices["ndcg_at_20"]):
        return "no session could be held out, so an even blend serves"
    text = f"{choices['winner']} wins on validation, with NDCG@20 {max(ndcg.values()):.4f}"
    if choices["jury"] < FAIR_JURY:
        text += (
            f"\nwarning: only {choices['jury']:,} targets chose it, so another model may be as "
            f"good. A choice needs {FAIR_JURY}: give a longer log, or name one with sessions.model"
        )
    return text
