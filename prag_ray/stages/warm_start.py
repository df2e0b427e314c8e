"""When a training on a new log may go on from the last model's weights."""

from prag_ray.data.events.sessions import EventLog
from prag_ray.data.ids import UNKNOWN
from prag_ray.data.splits import TEST, TRAIN, VALID
from prag_ray.runtime.run import Run
from prag_ray.sessions.warm import Start, rows_in
from prag_ray.workspace.inventory import first_damaged
from prag_ray.workspace.plan import recipe
from prag_ray.workspace.settings import Settings
from prag_ray.workspace.snapshot import Snapshot

UNTIL = "until.json"  # of `gru4rec`: when the last session that it has seen ended
KNOWN = 0.8  # of the training events must be of items that the last weights have

_SAME = ("seed", "gru4rec", "ranker.epochs")


def last_recommender(run: Run) -> Snapshot | None:
    """The last whole one, if it had the same settings and was trained on another log."""
    saved = run.workspace.manifest["models"].get("recommender", {"stages": {}})
    stages = saved["stages"]
    if stages.get("gru4rec") in (None, run.workspace.fingerprint("gru4rec", run.settings)):
        return None
    last = Snapshot(run.workspace.root, Settings.model_validate(saved["settings"]), stages)
    same = recipe(last.settings, _SAME) == recipe(run.settings, _SAME)
    return last if same and run.settings.gru4rec.warm else None


def start_from(last: Snapshot | None, stage: str, log: EventLog) -> Start | None:
    """Never from weights that may have seen a session which `log` holds out."""
    if not (last and stage in last.stages and (dated := last.folder("gru4rec") / UNTIL).exists()):
        return None
    if any(first_damaged(last.folder(read)) for read in ("events", "gru4rec", stage)):
        return None
    until, codes, counts = dated.read_json(), rows_in(last.log.items, log.items), log.counts(TRAIN)
    is_known = counts[codes != UNKNOWN].sum() >= KNOWN * counts.sum()
    if not is_known or any((log.ends(part) <= until).any() for part in (VALID, TEST)):
        return None
    return Start(last.folder(stage), int(log.ends(TRAIN).searchsorted(until, "right")), codes)
