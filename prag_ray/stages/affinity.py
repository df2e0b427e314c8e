"""The stage `affinity`: item vectors for the ranker, which are trained beside GRU4Rec."""

from functools import partial

from prag_ray.data.splits import TRAIN, VALID
from prag_ray.data.storage.location import Location
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.single import on_worker
from prag_ray.sessions.affinity.model import affinity_file
from prag_ray.sessions.warm import Start
from prag_ray.stages.ranker import shelf_for
from prag_ray.stages.warm_start import last_recommender, start_from
from prag_ray.workspace.snapshot import Snapshot

LATER_EPOCHS = 2  # in which vectors that have been trained learn new sessions


def train_affinity(run: Run) -> None:
    """A ranker of format 1 does without, until there is another reason to train it."""
    workspace = run.workspace
    if "affinity" not in workspace.stages and (ranker := workspace.stages.get("ranker")):
        knows = shelf_for(run, "ranker")[1]
        if ranker["fingerprint"] == workspace.fingerprint("ranker", run.settings, knows):
            return

    last = last_recommender(run)

    def work(reads: Snapshot, out: Location) -> Counts:
        return on_worker(run, "affinity", partial(_train, reads, last, out), out)

    run.stage("affinity", work, "vectors for {items:,} items".format_map)


def _train(reads: Snapshot, last: Snapshot | None, out: Location, threads: int) -> Counts:
    """The vectors that serve go on from those that have not seen the validation sessions."""
    from prag_ray.sessions.affinity.training import RATE, AffinityTraining

    log, settings, first = reads.log, reads.settings, affinity_file(out, "gru4rec")
    training, seen = AffinityTraining(len(log.items), settings.seed), log.sessions(TRAIN)
    if start := start_from(last, "affinity", log):
        start.fill(training.weights, first.name)
        training.fit(start.lesson(seen), LATER_EPOCHS, RATE / 2)
    else:
        training.fit(seen, settings.ranker.epochs)
    first.write_arrays(training.arrays)
    training.fit(Start(out, len(seen)).lesson(log.sessions(TRAIN, VALID)), LATER_EPOCHS, RATE / 2)
    affinity_file(out, "refit").write_arrays(training.arrays)
    return {"items": len(log.items), "warm": bool(start)}
