"""The stage `replay`: every model's lists for the test sessions, and the study of popularity."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa

from prag_ray.data.events.sessions import EventLog, Sessions
from prag_ray.data.splits import TEST
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import Device
from prag_ray.metrics.recommendations import summarise_lists
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.shards import map_shards
from prag_ray.sessions.config import RankerConfig
from prag_ray.sessions.trials import for_scoring, joined
from prag_ray.stages.ranker import in_shards, read_trials, trials_file, validation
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
    map_shards(run, "replay", partial(_worker, stored, work, out), shards, out, "cpu")
    about = {"split": split, "targets": len(sessions.targets())}
    metrics = {"recommender": about | stored.choices}
    if shards:
        trials = joined(read_trials(out, shards))
        trials["session"] = sessions.owners()[sessions.targets()]
        counts, gamma = reads.log.counts(*FITTED_ON[fit]), stored.choices["gamma"]
        metrics |= summarise_lists(trials, counts, gamma, stored.blends, reads.settings.seed)
    (out / "metrics.json").write_json(metrics)
    return about


def _worker(
    stored: StoredRecommender, shards: list[Sessions], out: Location, device: Device, threads: int
) -> Callable[[int], None]:
    recommender = stored.load()
    return lambda n: trials_file(out, n).write_arrays(for_scoring(recommender, shards[n]))
