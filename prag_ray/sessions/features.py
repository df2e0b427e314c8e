"""What the ranker knows about each candidate. No feature reads the target."""

from typing import Any, NamedTuple, cast

import numpy as np

from prag_ray.sessions.candidates import LATEST, Candidates, candidates
from prag_ray.sessions.scorers.gru4rec import GruScorer
from prag_ray.sessions.signals import Scorers, Signals
from prag_ray.sessions.transitions import Transitions, spread

RECENT = (2, 10, 30)  # per cents of the log over which popularity is also counted

#: The columns, in order. A stored ranker reads them by place, so a new one goes last.
FEATURES = (
    *("gru4rec", "wknn", "sknn", "walk"),
    *("gru4rec_gap", "wknn_share", "sknn_share", "walk_share"),
    *("gru4rec_rank", "wknn_rank", "sknn_rank", "walk_rank"),
    *("near", "further", "near_by_degree", "further_by_degree"),
    *("after", "after_rate", "before", "beside_by_last", "beside_by_degree"),
    *("cosine_last", "cosine_latest", "cosine_nearest_other"),
    *("times_seen", "since_seen", "first_seen", "propensity_gap"),
    *("propensity", "events_a_session", "repeat_rate", "onward_rate", "first_age", "last_age"),
    *(f"recent_{share}" for share in RECENT),
    *(f"trend_{share}" for share in RECENT),
    *("length", "distinct_share", "times_last", "z", "cosine_last_two"),
    *("gru4rec_top", "wknn_top", "sknn_top"),
    *("last_propensity", "last_events_a_session", "last_repeat_rate"),
)


class Slate(NamedTuple):
    """A session's candidates, with a row of `FEATURES` for each."""

    items: np.ndarray
    features: np.ndarray


class Slates:
    def __init__(self, scorers: Scorers) -> None:
        basis = scorers.basis
        self._order, self._graph = basis.order, Transitions(basis.log, len(basis.counts))
        embeddings = cast(GruScorer, scorers.each["gru4rec"]).embeddings
        self._directions = embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)
        of_items = _of_items(scorers, self._graph)
        self._names = list(of_items)
        self._of_items = np.column_stack(list(of_items.values())).astype(np.float32)

    def of(self, signals: Signals) -> Slate:
        found = candidates(signals, self._graph, self._order)
        columns = _of_sources(found) | self._of_graph(found) | self._of_session(signals, found)
        columns |= zip(self._names, self._of_items[found.items].T, strict=True)
        last = dict(zip(self._names, self._of_items[found.latest[0]], strict=True))
        columns |= {f"last_{n}": last[n] for n in ("propensity", "events_a_session", "repeat_rate")}
        columns["propensity_gap"] = columns["propensity"] - last["propensity"]
        features = np.empty((len(found.items), len(FEATURES)), np.float32)
        for column, name in zip(features.T, FEATURES, strict=True):
            column[:] = columns[name]
        return Slate(found.items, features)

    def _of_graph(self, found: Candidates) -> dict[str, Any]:
        graph, items, last, one = self._graph, found.items, found.latest[:1], np.ones(1)
        after, before, beside = (
            spread(m, last, one)[items] for m in (graph.after, graph.before, graph.near)
        )
        by_degree = graph.inverse_degree[items]
        return {
            "near": found.near,
            "further": found.further,
            "near_by_degree": found.near * by_degree,
            "further_by_degree": found.further * by_degree,
            "after": after,
            "after_rate": after / (graph.leaving[last] + 2),
            "before": before,
            "beside_by_last": beside * graph.inverse_degree[last],
            "beside_by_degree": beside * by_degree,
        }

    def _of_session(self, signals: Signals, found: Candidates) -> dict[str, Any]:
        session, latest, directions = signals.session, found.latest, self._directions
        seen = found.items[:, None] == session[::-1]
        times, cosines = seen.sum(1), directions[found.items] @ directions[latest].T
        return {
            "cosine_last": cosines[:, 0],
            "cosine_latest": cosines @ found.weights,
            "cosine_nearest_other": np.where(seen[:, :LATEST], 0, cosines).max(1),
            "times_seen": times,
            "since_seen": np.where(times, seen.argmax(1), -1),
            "first_seen": np.where(times, seen[:, ::-1].argmax(1), -1),
            "length": len(session),
            "distinct_share": len(set(session.tolist())) / len(session),
            "times_last": np.count_nonzero(session == latest[0]),
            "z": signals.z,
            "cosine_last_two": directions[latest[0]] @ directions[latest[:2][-1]],
        }


def _of_sources(found: Candidates) -> dict[str, Any]:
    """Each source's score, its best, its rank among the candidates, and its share of the best."""
    scores = np.stack(list(found.scores.values()))
    tops, ranks = scores.max(1, keepdims=True), (scores[:, None, :] > scores[:, :, None]).sum(2)
    kinds = {"": scores, "_top": tops, "_rank": ranks, "_gap": scores - tops}
    kinds["_share"] = scores / np.maximum(tops, 1e-9)
    return {
        source + kind: rows[place]
        for kind, rows in kinds.items()
        for place, source in enumerate(found.scores)
    }


def _of_items(scorers: Scorers, graph: Transitions) -> dict[str, np.ndarray]:
    """An event's age runs from 1, at the log's start, to 0."""
    basis = scorers.basis
    events, counts, age = basis.log.items, basis.counts, np.linspace(1, 0, len(basis.log.items))
    first, last = np.zeros(len(counts)), np.ones(len(counts))
    np.maximum.at(first, events, age)
    np.minimum.at(last, events, age)
    recent = {s: np.bincount(events[age < s / 100], minlength=len(counts)) for s in RECENT}
    return {
        "propensity": np.log(scorers.propensity.items),
        "events_a_session": (counts + 1) / (basis.neighbours.sessions_with + 1),
        "repeat_rate": graph.after.diagonal() / (graph.leaving + 2),
        "onward_rate": (graph.leaving + 1) / (counts + 2),
        "first_age": first,
        "last_age": last,
        **{f"recent_{share}": n for share, n in recent.items()},
        **{f"trend_{share}": (n + share / 100) / (counts + 1) for share, n in recent.items()},
    }
