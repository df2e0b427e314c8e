"""The stage `replay`: every model's lists for the test sessions, and the study of popularity."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa

from prag_ray.data.events.sessions import EventLog, Sessions
from prag_ray.data.splits import TEST
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.learn.index import IN_MEMORY, Index
from prag_ray.metrics.rankings import hit_rates
from prag_ray.metrics.recommendations import summarise_lists
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.runtime.single import on_worker
from prag_ray.sessions.customers import Customers
from prag_ray.sessions.samples import in_shards, tests, validation
from prag_ray.sessions.trials import for_scoring, joined, replayed, unseen_ranks
from prag_ray.stages.ranker import read_trials, trials_file
from prag_ray.workspace.lister import StoredShelf
from prag_ray.workspace.recommender import FITTED_ON, StoredRecommender
from prag_ray.workspace.settings import Settings
from prag_ray.workspace.snapshot import Snapshot

UNSEEN_SESSIONS = 2000  # of the latest with an item that training lacks

_ABOUT = ("split", "targets")


def replay(run: Run) -> None:
    run.stage("replay", partial(_replay, run), "{targets:,} {split} targets".format_map)


def scored(log: EventLog, settings: Settings) -> tuple[str, str, Sessions]:
    """The split, the stage whose models have not seen it, and its sessions."""
    if len(log.sessions(TEST)):
        return "test", "refit", tests(log, settings.sessions.targets)
    return "valid", "gru4rec", validation(log, settings.ranker.targets)[1]


def target_names(log: EventLog) -> pa.Table:
    """The test targets, in order. `S#n` asks what follows the first n events of the session S."""
    sessions = log.sessions(TEST)
    targets = sessions.targets()
    seen = targets - sessions.starts[sessions.owners()[targets]]
    events = log.table(TEST).take(targets)
    names = [f"{name}#{n}" for name, n in zip(events["session"].to_pylist(), seen, strict=True)]
    columns = {"of_session": events["session"], "seen": seen, "item": events["item"]}
    return pa.table({"session": pa.array(names, pa.string())} | columns)


def _replay(run: Run, reads: Snapshot, out: Location) -> Counts:
    shelf = StoredShelf.of(run.snapshot)
    about = on_worker(run, "replay", partial(_prepare, reads, out), out / "plan")
    worker, shards = partial(_worker, reads, shelf, about["fit"], out), range(about["shards"] + 1)
    *_, unseen = map_shards(run, "replay", worker, shards, out, "cpu")
    on_worker(run, "replay", partial(_summarise, reads, about, unseen, out), out / "sum")
    Index(out).clear()
    return {name: about[name] for name in _ABOUT}


def _prepare(reads: Snapshot, out: Location, threads: int) -> Counts:
    """Builds what the workers share, and the index does not have."""
    split, fit, sessions = scored(reads.log, reads.settings)
    (index := Index(out, writing=True)).get("scored", lambda: vars(sessions))
    if (stored := StoredRecommender.of(reads, fit)).scorers.index == IN_MEMORY:
        stored.indexed(index).load()
    targets, shards = len(sessions.targets()), len(in_shards(sessions))
    return {"split": split, "fit": fit, "targets": targets, "shards": shards}


def _sessions(reads: Snapshot, out: Location) -> Sessions:
    return Sessions(**Index(out).get("scored", lambda: vars(scored(reads.log, reads.settings)[2])))


def _worker(
    reads: Snapshot,
    stored_shelf: StoredShelf,
    fit: str,
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], Counts]:
    """After the last shard come the targets that training has not seen."""
    if (stored := StoredRecommender.of(reads, fit)).scorers.index == IN_MEMORY:
        stored = stored.indexed(Index(out))
    recommender, shelf, shards = (
        stored.load(),
        stored_shelf.load(),
        in_shards(_sessions(reads, out)),
    )
    basis = recommender.scorers.basis
    customers = Customers(basis.log, basis.index) if reads.settings.ranker.history else None

    def work(shard: int) -> Counts:
        if shard == len(shards):
            ranks = unseen_ranks(recommender, shelf, reads.log.with_unseen(UNSEEN_SESSIONS))
            return {"unseen_targets": len(ranks)} | hit_rates(ranks, "unseen_")
        trials = for_scoring(recommender, shelf, replayed(shards[shard], customers))
        trials_file(out, shard).write_arrays(trials)
        return {}

    return work


def _summarise(reads: Snapshot, about: Counts, unseen: Counts, out: Location, threads: int) -> None:
    stored, sessions = StoredRecommender.of(reads, about["fit"]), _sessions(reads, out)
    metrics = {"recommender": {name: about[name] for name in _ABOUT} | stored.choices}
    if about["shards"]:
        trials = joined(read_trials(out, range(about["shards"])))
        trials["session"] = sessions.owners()[sessions.targets()]
        counts, gamma = reads.log.counts(*FITTED_ON[about["fit"]]), stored.choices["gamma"]
        metrics |= summarise_lists(trials, counts, gamma, stored.blends, reads.settings.seed)
        metrics["recommender"] |= unseen | {"repeats": float(trials["repeat"].mean())}
    (out / "metrics.json").write_json(metrics)
