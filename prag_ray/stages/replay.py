"""The stage `replay`: every model's lists for the test sessions, and the study of popularity."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa

from prag_ray.data.events.sessions import EventLog, Sessions
from prag_ray.data.splits import TEST
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.metrics.rankings import hit_rates
from prag_ray.metrics.recommendations import summarise_lists
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.sessions.config import RankerConfig
from prag_ray.sessions.customers import Customers
from prag_ray.sessions.trials import for_scoring, joined, replayed, unseen_ranks
from prag_ray.stages.ranker import in_shards, read_trials, trials_file, validation
from prag_ray.workspace.lister import StoredShelf
from prag_ray.workspace.recommender import FITTED_ON, StoredRecommender
from prag_ray.workspace.snapshot import Snapshot


def replay(run: Run) -> None:
    run.stage("replay", partial(_replay, run), "{targets:,} {split} targets".format_map)


def scored(log: EventLog, config: RankerConfig) -> tuple[str, str, Sessions]:
    """The split, the stage whose models have not seen it, and its sessions."""
    if len(tests := log.sessions(TEST)):
        return "test", "refit", tests
    return "valid", "gru4rec", validation(log, config)[1]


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
    split, fit, sessions = scored(reads.log, reads.settings.ranker)
    stored, work = StoredRecommender.of(reads, fit), in_shards(sessions)
    shards = range(len(work))
    shelf, personal = StoredShelf.of(run.snapshot), reads.settings.ranker.history
    worker = partial(_worker, stored, shelf, personal, work, out)
    *_, unseen = map_shards(run, "replay", worker, range(len(work) + 1), out, "cpu")
    about = {"split": split, "targets": len(sessions.targets())}
    metrics = {"recommender": about | stored.choices}
    if shards:
        trials = joined(read_trials(out, shards))
        trials["session"] = sessions.owners()[sessions.targets()]
        counts, gamma = reads.log.counts(*FITTED_ON[fit]), stored.choices["gamma"]
        metrics |= summarise_lists(trials, counts, gamma, stored.blends, reads.settings.seed)
        metrics["recommender"] |= unseen | {"repeats": float(trials["repeat"].mean())}
    (out / "metrics.json").write_json(metrics)
    return about


def _worker(
    stored: StoredRecommender,
    stored_shelf: StoredShelf,
    personal: bool,
    shards: list[Sessions],
    out: Location,
    device: Device,
    threads: int,
) -> Callable[[int], Counts]:
    """After the last shard come the targets that training has not seen."""
    recommender, shelf = stored.load(), stored_shelf.load()
    customers = Customers(recommender.scorers.basis.log) if personal else None

    def work(shard: int) -> Counts:
        if shard == len(shards):
            ranks = unseen_ranks(recommender, shelf, stored.scorers.log.with_unseen())
            return {"unseen_targets": len(ranks)} | hit_rates(ranks, "unseen_")
        trials = for_scoring(recommender, shelf, replayed(shards[shard], customers))
        trials_file(out, shard).write_arrays(trials)
        return {}

    return work
