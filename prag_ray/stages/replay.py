"""The stage `replay`: every model's lists for the test sessions, and the study of popularity."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa

from prag_ray.data.events.sessions import Sessions
from prag_ray.data.splits import TEST
from prag_ray.data.storage.location import Location, part
from prag_ray.encode.config import Device
from prag_ray.runtime.run import Counts, Run
from prag_ray.stages.ranker import pieces, read_trials, validation, write_trials
from prag_ray.workspace.snapshot import FITTED_ON, Parts


def replay(run: Run) -> None:
    run.stage("replay", partial(_replay, run), "{targets:,} {split} targets".format_map)


def scored(parts: Parts) -> tuple[str, str, Sessions]:
    """The split, the stage whose models have not seen it, and its sessions."""
    if len(tests := parts.log.sessions(TEST)):
        return "test", "refit", tests
    return "valid", "gru4rec", validation(parts)[1]


def target_names(parts: Parts) -> pa.Table:
    """The test targets, in order. `S#n` asks what follows the first n events of the session S."""
    events = (parts.folder("events") / "events" / part(TEST)).read_table()
    sessions = parts.log.sessions(TEST)
    targets = sessions.targets()
    seen, events = targets - sessions.starts[sessions.owners()[targets]], events.take(targets)
    names = [f"{name}#{n}" for name, n in zip(events["session"].to_pylist(), seen, strict=True)]
    columns = {"of_session": events["session"], "seen": seen, "item": events["item"]}
    return pa.table({"session": pa.array(names, pa.string())} | columns)


def _replay(run: Run, out: Location) -> Counts:
    from prag_ray.metrics.recommendations import summarise_lists
    from prag_ray.runtime.shards import map_shards
    from prag_ray.sessions.trials import joined

    parts = run.parts
    split, stage, sessions = scored(parts)
    shards = range(len(pieces(sessions)))
    map_shards(run, "replay", partial(_worker, parts, out), shards, out, "cpu")
    about = {"split": split, "targets": len(sessions.targets())}
    metrics = {"recommender": about | parts.choices}
    if shards:
        trials = joined(read_trials(out / "trials", shards))
        trials["session"] = sessions.owners()[sessions.targets()]
        counts = parts.log.counts(*FITTED_ON[stage])
        metrics |= summarise_lists(
            trials, counts, parts.choices["gamma"], parts.blends, parts.settings.seed
        )
    (out / "metrics.json").write_json(metrics)
    return about


def _worker(parts: Parts, out: Location, device: Device, threads: int) -> Callable[[int], None]:
    from prag_ray.sessions.trials import for_scoring

    _, stage, sessions = scored(parts)
    recommender, work = parts.recommender(stage), pieces(sessions)
    return lambda n: write_trials(out / "trials", n, for_scoring(recommender, work[n]))
