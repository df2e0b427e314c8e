"""`prag update --events`: tonight's log counts, under the weights that were trained before."""

from functools import partial

import numpy as np
import pyarrow as pa

from prag_ray.baskets.links import Links
from prag_ray.baskets.model import TASKS
from prag_ray.data.events.sessions import EventLog, Sessions
from prag_ray.data.ids import UNKNOWN
from prag_ray.data.read.source import Source
from prag_ray.data.splits import TEST, TRAIN, VALID
from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError
from prag_ray.runtime.crews import crew_for
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.single import on_worker
from prag_ray.sessions.affinity.model import affinity_file
from prag_ray.sessions.scorers.gru4rec import WEIGHTS
from prag_ray.sessions.warm import SQUARES, folded_in, rows_in
from prag_ray.stages.export import with_last_flags
from prag_ray.stages.index import build_index
from prag_ray.stages.ingest.stage import list_items, renew_log
from prag_ray.stages.update import note_what_is_due
from prag_ray.workspace.carrying import copy_model
from prag_ray.workspace.recommender import FITTED_ON
from prag_ray.workspace.restocking import LOSS
from prag_ray.workspace.snapshot import Snapshot

_RENUMBERED = ("gru4rec", "refit", "affinity", "baskets")
_EVENT_BYTES = 32


def update_events(run: Run, export: Source, force: bool) -> Counts:
    """The change takes effect whole or not at all. Returns how the logs differed."""
    if run.settings.events.from_reviews:
        raise UserError("events.from_reviews: the log is the reviews. `prag run` renews it.")
    run.require(*("ranker", "refit") if run.has_sequences else ("baskets",))
    workspace, old, before = run.workspace, run.snapshot, dict(run.workspace.stages)
    source, found = with_last_flags(export, before["events"], "events"), {"added": 0, "removed": 0}

    def keep(*stages: str) -> None:
        for stage in filter(old.stages.__contains__, stages):
            work = partial(_carry, run, old, stage, before[stage]["counts"])
            run.stage(stage, work, lambda _: "kept", {"carried": old.stages[stage]})

    with workspace.together(run.settings):
        note_what_is_due(run)
        if renew_log(run, source):
            found = _compared(run, source, old.log, before["events"]["counts"], force)
            run.say("update", "{added:,} events added, {removed:,} removed".format_map(found))
            list_items(run)
            keep(*_RENUMBERED, "ranker")
            build_index(run)
            keep("replay", "checkout")
        else:
            run.say("update", "the workspace has these events already")
    workspace.sweep(erasing=False)
    return found


def _compared(run: Run, source: Source, old: EventLog, last: Counts, force: bool) -> Counts:
    """Refuses a log that the weights would not fit, or that looks cut short."""
    counts, new = run.workspace.stages["events"]["counts"], run.snapshot.log
    if new.is_orders != old.is_orders:
        kinds = ("orders", "clicks") if new.is_orders else ("clicks", "orders")
        raise UserError(
            f"{source}: holds {kinds[0]}, and the model has learned from {kinds[1]}. "
            "Correct its types, or train on this file with `prag run`."
        )
    if old.has_users and not new.has_users and not force:
        raise UserError(
            f"{source}: no column 'user', which the workspace's events have. "
            "Name it with --column user=NAME, or add --force."
        )
    bulk = _EVENT_BYTES * (counts["events"] + last["events"])
    with crew_for(run, bulk, run.workspace.folder("events")) as crew:
        found = crew.once(partial(_differences, old, new))
    if not force and found["removed"] > LOSS * last["events"]:
        raise UserError(
            f"{source}: lacks {found['removed']:,} of the {last['events']:,} events. "
            "Give the whole export, or add --force."
        )
    return found


def _differences(old: EventLog, new: EventLog) -> Counts:
    """An event is known by its item and time, as a session's name may move with the window."""

    def keys(log: EventLog, codes: np.ndarray) -> np.ndarray:
        tables = (log.table(part, ["time"]) for part in (TRAIN, VALID, TEST))
        times = pa.concat_tables(tables)["time"].cast(pa.int64()).to_numpy()
        return times * (len(new.items) + 1) + codes[log.sessions(TRAIN, VALID, TEST).items]

    was, now = keys(old, rows_in(new.items, old.items)), keys(new, np.arange(len(new.items)))
    return {"added": int((~np.isin(now, was)).sum()), "removed": int((~np.isin(was, now)).sum())}


def _carry(
    run: Run, old: Snapshot, stage: str, counts: Counts, reads: Snapshot, out: Location
) -> Counts:
    """As the models are marked as carried, the next `prag train` trains them."""
    if stage in _RENUMBERED:
        on_worker(run, stage, partial(_renumber, old, stage, reads, out), out)
    else:
        copy_model(old.folder(stage), out)
    return dict(counts)


def _renumber(old: Snapshot, stage: str, reads: Snapshot, out: Location, threads: int) -> None:
    folder, log = old.folder(stage), reads.log
    codes = rows_in(old.log.items, log.items)
    copy_model(folder, out)
    if stage == "baskets":
        for task in TASKS:
            copy_model(folder / task, out / task)
        Links.fit(log.sessions(TRAIN, VALID), len(codes), reads.settings.baskets).save(out)
    elif stage == "affinity":
        for fit, parts in FITTED_ON.items():
            _refold(affinity_file(out, fit), codes, log.sessions(*parts))
    else:
        _refold(out / WEIGHTS, codes, log.sessions(*FITTED_ON[stage]))
        if (file := out / SQUARES).exists():
            squares = file.read_arrays()
            file.write_arrays(
                squares | {"items": squares["items"][codes] * (codes != UNKNOWN)[:, None]}
            )


def _refold(file: Location, codes: np.ndarray, log: Sessions) -> None:
    tables = file.read_arrays()
    file.write_arrays(tables | {"items": folded_in(tables["items"], codes, log)})
