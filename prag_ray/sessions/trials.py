"""Replays held-out sessions. Every event after a session's first is a target."""

from collections.abc import Iterator

import numpy as np

from prag_ray.data.events.sessions import Sessions
from prag_ray.sessions.blends import sweep_ranks
from prag_ray.sessions.features import Slates
from prag_ray.sessions.ranking import CUTOFF, best, rank_of
from prag_ray.sessions.recommender import Recommender
from prag_ray.sessions.signals import Scorers, Signals

Arrays = dict[str, np.ndarray]


def for_tuning(scorers: Scorers, slates: Slates, sessions: Sessions) -> Arrays:
    """What tunes the blends and trains the ranker. A target off its slate has the size 0."""
    rows, features = [], []
    for signals, target in _replay(scorers, sessions):
        slate = slates.of(signals)
        if held := target in slate.items:
            features.append(slate.features)
        rows.append(
            _sweep(signals, target)
            | {name: rank_of(signals[name], target) for name in scorers.each}
            | {"size": held * len(slate.items), "place": slate.items.searchsorted(target)}
        )
    return _columns(rows) | {"features": np.concatenate(features or [slate.features[:0]])}


def for_scoring(recommender: Recommender, sessions: Sessions) -> Arrays:
    """Each model's rank of each target, and how often it lists each item."""
    scorers, rows = recommender.scorers, []
    listed = np.zeros((len(recommender.models), len(scorers.basis.counts)), np.int32)
    for signals, target in _replay(scorers, sessions):
        row = _sweep(signals, target) | {"target": target}
        for number, model in enumerate(recommender.models):
            scores = recommender.scores(signals, model)
            row[model] = rank_of(scores, target)
            listed[number, best(scores, scorers.basis.order, CUTOFF)] += 1
        rows.append(row)
    return _columns(rows) | {"listed": listed[None]}


def joined(shards: list[Arrays]) -> Arrays:
    """Empties the shards as it goes, as their features can be large."""
    return {name: np.concatenate([shard.pop(name) for shard in shards]) for name in list(shards[0])}


def _replay(scorers: Scorers, sessions: Sessions) -> Iterator[tuple[Signals, int]]:
    for session in sessions:
        for step in range(1, len(session)):
            yield Signals(scorers, session[:step]), int(session[step])


def _sweep(signals: Signals, target: int) -> dict[str, object]:
    return {"z": signals.z, "sweep": sweep_ranks(*signals.scaled, target)}


def _columns(rows: list[dict[str, object]]) -> Arrays:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
