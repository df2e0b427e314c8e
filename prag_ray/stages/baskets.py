"""The stages `baskets`, which trains the models of baskets and customers, and `checkout`, which
scores them on the test sessions.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from prag_ray.baskets.features import BasketSlates
from prag_ray.baskets.links import baskets_of
from prag_ray.baskets.model import BasketModel, train
from prag_ray.baskets.trials import next_orders
from prag_ray.data.config import TYPES
from prag_ray.data.splits import TEST, TRAIN, VALID
from prag_ray.data.storage.location import Location
from prag_ray.metrics.baskets import hidden_one, of_baskets, of_customers
from prag_ray.runtime.run import Counts, Run
from prag_ray.runtime.single import on_worker
from prag_ray.sessions.customers import Customers
from prag_ray.stages.ranker import shelf_for
from prag_ray.workspace.lister import StoredShelf
from prag_ray.workspace.snapshot import Snapshot

SCORED = 3000  # of the latest test baskets, and of the next orders

Work = Callable[[StoredShelf, Snapshot, Location, int], Counts]


def train_baskets(run: Run) -> None:
    shelf, knows = shelf_for(run, "baskets")
    run.stage("baskets", partial(_on_ray, run, "baskets", _train, shelf), _trained, knows)


def score_baskets(run: Run) -> None:
    shelf = StoredShelf.of(run.snapshot)
    run.stage("checkout", partial(_on_ray, run, "checkout", _score, shelf), _scored)


def _on_ray(
    run: Run, stage: str, work: Work, shelf: StoredShelf, reads: Snapshot, out: Location
) -> Counts:
    return on_worker(run, stage, partial(work, shelf, reads, out), out)


def _train(shelf: StoredShelf, reads: Snapshot, out: Location, threads: int) -> Counts:
    own = reads.settings
    return train(reads.log, shelf.load(), own.baskets, own.ranker, own.seed, threads, out)


def _score(stored: StoredShelf, reads: Snapshot, out: Location, threads: int) -> Counts:
    """The served links have seen the validation sessions, so without a test part there is none."""
    log, seed, shelf = reads.log, reads.settings.seed, stored.load()
    model, whole = (
        BasketModel.load(reads.folder("baskets"), reads.settings.sessions.novelty),
        log.sessions(TRAIN, VALID, TEST),
    )
    slates, first, metrics = BasketSlates(model.links, shelf), len(log.sessions(TRAIN, VALID)), {}
    baskets = baskets_of(whole).span(max(first, len(whole) - 100 * SCORED), len(whole))
    if questions := hidden_one(list(baskets), seed)[-SCORED:]:
        metrics["baskets"] = of_baskets(model, slates, questions, seed)
        coded = [list(map(shelf.products.code, items)) for items in log.with_unseen(10 * SCORED)]
        baskets_with_unseen = [np.array([-1 if c is None else c for c in codes]) for codes in coded]
        asked = hidden_one(baskets_with_unseen, seed) if log.is_orders else []
        if unseen := [q for q in asked if not 0 <= q.answers[0] < len(log.items)][-SCORED:]:
            metrics["baskets"]["unseen"] = of_baskets(model, slates, unseen, seed)
    least = TYPES.index(reads.settings.ranker.target)
    if orders := list(
        next_orders(whole, slice(first, len(whole)), Customers(whole), least, SCORED)
    ):
        users, questions = (list(column) for column in zip(*orders, strict=True))
        metrics["customers"] = of_customers(model, slates, questions, users, seed)
    (out / "metrics.json").write_json(metrics)
    return metrics


def _trained(counts: Counts) -> str:
    said = (
        f"{task} learned from {count:,} examples" if count else f"{task} has too few for a ranker"
        for task, count in counts.items()
    )
    return "; ".join(said)


def _scored(metrics: Counts) -> str:
    said = []
    if found := metrics.get("baskets"):
        said.append("{baskets:,} baskets, HR@10 {together[hr_at_10]:.4f}".format_map(found))
    if found := metrics.get("customers", {}).get("order"):
        said.append("{orders:,} next orders, recall@10 {recall_at_10:.4f}".format_map(found))
    return "; ".join(said) or "no test basket to score"
