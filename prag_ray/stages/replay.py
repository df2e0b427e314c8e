"""The stage `replay`: every model's lists for the test sessions, and the study of popularity."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa

from prag_ray.data.events.sessions import Sessions
from prag_ray.data.splits import TEST
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.encode.config import Device
from prag_ray.runtime.run import Counts, Run
from prag_ray.stages.ranker import in_shards, read_trials, validation, write_trials
from prag_ray.workspace.snapshot import FITTED_ON, Snapshot


def replay(run: Run) -> None:
    run.stage("replay", partial(_replay, run), "{targets:,} {split} targets".format_map)


def scored(snapshot: Snapshot) -> tuple[str, str, Sessions]:
    """The split, the stage whose models have not seen it, and its sessions."""
    if len(tests := snapshot.log.sessions(TEST)):
        return "test", "refit", tests
    return "valid", "gru4rec", validation(snapshot)[1]


def target_names(snapshot: Snapshot) -> pa.Table:
    """The test targets, in order. `S#n` asks what follows the first n events of the session S."""
    events = (snapshot.folder("events") / "events" / shard_file(TEST)).read_table()
    sessions = snapshot.log.sessions(TEST)
    targets = sessions.targets()
    seen, events = targets - sessions.starts[sessions.owners()[targets]], events.take(targets)
    names = [f"{name}#{n}" for name, n in zip(events["session"].to_pylist(), seen, strict=True)]
    columns = {"of_session": events["session"], "seen": seen, "item": events["item"]}
    return pa.table({"session": pa.array(names, pa.string())} | columns)


def _replay(run: Run, out: Location) -> Counts:
    from prag_ray.metrics.recommendations import summarise_lists
    from prag_ray.runtime.shards import map_shards
    from prag_ray.sessions.trials import joined

    snapshot = run.snapshot
    split, stage, sessions = scored(snapshot)
    shards = range(len(in_shards(sessions)))
    map_shards(run, "replay", partial(_worker, snapshot, out), shards, out, "cpu")
    about = {"split": split, "targets": len(sessions.targets())}
    metrics = {"recommender": about | snapshot.choices}
    if shards:
        trials = joined(read_trials(out / "trials", shards))
        trials["session"] = sessions.owners()[sessions.targets()]
        counts = snapshot.log.counts(*FITTED_ON[stage])
        metrics |= summarise_lists(
            trials, counts, snapshot.choices["gamma"], snapshot.blends, snapshot.settings.seed
        )
    (out / "metrics.json").write_json(metrics)
    return about


def _worker(
    snapshot: Snapshot, out: Location, device: Device, threads: int
) -> Callable[[int], None]:
    from prag_ray.sessions.trials import for_scoring

    _, stage, sessions = scored(snapshot)
    recommender, work = snapshot.recommender(stage), in_shards(sessions)
    return lambda n: write_trials(out / "trials", n, for_scoring(recommender, work[n]))
