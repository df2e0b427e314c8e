"""The stage `index`: all that a recommender would work out on loading, for replicas to map."""

from dataclasses import replace
from functools import partial

from prag_ray.data.splits import TRAIN, VALID
from prag_ray.data.storage.location import Location
from prag_ray.learn.index import Index
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.single import on_worker
from prag_ray.sessions.customers import Customers
from prag_ray.workspace.lister import StoredShelf
from prag_ray.workspace.recommender import StoredRecommender
from prag_ray.workspace.snapshot import Snapshot


def build_index(run: Run) -> None:
    def work(reads: Snapshot, out: Location) -> Counts:
        shelf = StoredShelf.of(run.snapshot)
        return on_worker(run, "index", partial(_build, shelf, reads, out), out)

    run.stage("index", work, "{megabytes:,.0f} MB".format_map)


def _build(shelf: StoredShelf, reads: Snapshot, out: Location, threads: int) -> Counts:
    index, log = Index(out, writing=True), reads.log
    index.get("counts", lambda: {"counts": log.counts(TRAIN, VALID)})
    Customers(log.sessions(TRAIN, VALID), index)
    replace(shelf, index=index).load()
    if reads.stages.keys() >= {"ranker", "refit"}:
        StoredRecommender.of(reads).indexed(index).load()
    return {"megabytes": sum(out.sizes().values()) / 1e6}
