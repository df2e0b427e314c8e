"""Replays held-out sessions. Every event after a session's first is a target."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from prag_ray.catalogue.shelf import Shelf
from prag_ray.data.events.sessions import Sessions
from prag_ray.learn.scores import MISSED, best, rank_of, ranks_of
from prag_ray.sessions.blends import sweep_ranks
from prag_ray.sessions.candidates import trained
from prag_ray.sessions.config import HISTORY
from prag_ray.sessions.customers import Customers
from prag_ray.sessions.features import FEATURES, Slates
from prag_ray.sessions.ranking import CUTOFF
from prag_ray.sessions.recommender import Recommender
from prag_ray.sessions.signals import Scorers, Signals
from prag_ray.sessions.slates import Context

Arrays = dict[str, np.ndarray]


class Trial(NamedTuple):
    context: Context
    target: int
    kind: int


def replayed(sessions: Sessions, customers: Customers | None, least: int = 0) -> Iterator[Trial]:
    """The targets of the type `least` or a stronger one."""
    for number, start in enumerate(sessions.starts[:-1]):
        history = customers.history(sessions.users[number]) if customers else None
        for event in range(start + 1, sessions.starts[number + 1]):
            if sessions.types[event] >= least:
                seen = slice(max(start, event - HISTORY), event)
                context = Context(
                    sessions.items[seen].astype(np.int64), sessions.types[seen], history
                )
                yield Trial(context, int(sessions.items[event]), sessions.types[event])


def for_tuning(scorers: Scorers, slates: Slates, shelf: Shelf, trials: Iterator[Trial]) -> Arrays:
    """What tunes the blends and trains the ranker. A target off its slate has the size 0."""
    rows, features = [], [np.zeros((0, len(FEATURES)), np.float32)]
    for context, target, _ in trials:
        signals = Signals(scorers, trained(context, shelf, scorers.basis))
        if not len(signals.session):
            continue
        slate = slates.of(signals, context, shelf)
        if held := target in slate.items:
            features.append(slate.features)
        logged = target < len(scorers.basis.counts)
        rows.append(
            _sweep(signals, target)
            | {n: rank_of(signals[n], target) if logged else MISSED for n in scorers.each}
            | {"size": held * len(slate.items), "place": slate.items.searchsorted(target)}
        )
    return _columns(rows) | {"features": np.concatenate(features)} if rows else {}


def for_scoring(recommender: Recommender, shelf: Shelf, trials: Iterator[Trial]) -> Arrays:
    """Each model's rank of each target, and each item that it has `listed`, with the `times`.

    Under `MODEL/unseen` is its rank once the session's own items are left out.
    """
    order, rows = recommender.scorers.basis.range(len(shelf.products)).order, []
    listed: dict[str, list[np.ndarray]] = {model: [] for model in recommender.models}
    for context, target, kind in trials:
        signals = recommender.signals(context, shelf)
        own = list(dict.fromkeys(context.items[::-1].tolist()))
        others = np.array([item for item in own if item != target], int)
        row = _sweep(signals, target) | {"target": target, "type": kind, "repeat": target in own}
        for model in recommender.models:
            scores = recommender.rank(signals, context, shelf, model).scores
            row[model], row[f"{model}/unseen"] = ranks_of(scores, target, others)
            listed[model].append(best(scores, order, CUTOFF))
        popular = int(row["popular/unseen"])
        row["own"] = own.index(target) + 1 if target in own else len(own) + popular
        rows.append(row | {"own/unseen": popular})
    found = _columns(rows)
    for model, lists in listed.items():
        counted = np.unique(np.concatenate(lists), return_counts=True)
        found[f"{model}/listed"], found[f"{model}/times"] = counted
    return found


def unseen_ranks(recommender: Recommender, shelf: Shelf, sessions: list[list[str]]) -> np.ndarray:
    """The serving model's ranks of the targets that only the catalogue can know."""
    products, ranks = shelf.products, []
    for session in sessions:
        for step, target in list(enumerate(map(products.code, session)))[1:HISTORY]:
            if target is not None and target >= products.logged:
                context = Context.of(products.known(session[:step]))
                if len((signals := recommender.signals(context, shelf)).session):
                    scores = recommender.rank(signals, context, shelf, recommender.model).scores
                    ranks.append(rank_of(scores, target))
                    continue
            if target is None or target >= products.logged:
                ranks.append(MISSED)
    return np.array(ranks, int)


def joined(shards: list[Arrays]) -> Arrays:
    """Empties the shards as it goes, as their features can be large."""
    return {name: np.concatenate([shard.pop(name) for shard in shards]) for name in list(shards[0])}


def _sweep(signals: Signals, target: int) -> dict[str, Any]:
    sknn, gru = signals.scaled
    ranks = sweep_ranks(sknn, gru, min(target, len(gru) - 1))
    return {"z": signals.z, "sweep": ranks if target < len(gru) else np.full_like(ranks, MISSED)}


def _columns(rows: list[dict[str, Any]]) -> Arrays:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
