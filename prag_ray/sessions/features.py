"""What the ranker knows about each candidate. No feature reads the target."""

from typing import Any, cast

import numpy as np

from prag_ray.catalogue import shelf as catalogue
from prag_ray.catalogue.shelf import Shelf
from prag_ray.data.config import TYPES
from prag_ray.learn.scores import Scores, among
from prag_ray.learn.sparse import cells
from prag_ray.sessions import candidates, customers
from prag_ray.sessions.affinity.model import Affinity
from prag_ray.sessions.candidates import LATEST, Walk
from prag_ray.sessions.scorers.gru4rec import GruScorer
from prag_ray.sessions.signals import Scorers, Signals
from prag_ray.sessions.slates import Context, Slate, Wanted, as_rows, gathered, of_sources
from prag_ray.sessions.transitions import Transitions

RECENT = (2, 10, 30)  # per cents of the log over which popularity is also counted
OF_ITEMS = (
    *("propensity", "events_a_session", "repeat_rate", "onward_rate", "first_age", "last_age"),
    *(f"{kind}_{share}" for kind in ("recent", "trend") for share in RECENT),
    *("cart_rate", "purchase_rate"),
)

#: A stored ranker reads its columns by place, so a new one goes last. Format 1 has these.
FIRST_FEATURES = (
    *("gru4rec", "wknn", "sknn", "walk"),
    *("gru4rec_gap", "wknn_share", "sknn_share", "walk_share"),
    *("gru4rec_rank", "wknn_rank", "sknn_rank", "walk_rank"),
    *("near", "further", "near_by_degree", "further_by_degree"),
    *("after", "after_rate", "before", "beside_by_last", "beside_by_degree"),
    *("cosine_last", "cosine_latest", "cosine_nearest_other"),
    *("times_seen", "since_seen", "first_seen", "propensity_gap"),
    *OF_ITEMS[:-2],
    *("length", "distinct_share", "times_last", "z", "cosine_last_two"),
    *("gru4rec_top", "wknn_top", "sknn_top"),
    *("last_propensity", "last_events_a_session", "last_repeat_rate"),
)
FEATURES = (
    *FIRST_FEATURES,
    *(f"affinity{kind}" for kind in ("", "_rank", "_gap", "_top", "_recent")),
    *("akin_last", "akin_most", "linked", "linked_most", "cosine_most", "cosine_mean"),
    *("like", "like_rank", "like_share"),
    *("gru4rec_recent", "near_recent", "sources", "is_new"),
    *("seen_as", "last_type", "carted", "cart_rate", "purchase_rate"),
    *catalogue.FEATURES,
    *customers.FEATURES,
)
OWNED = 20  # of a customer's items, which are candidates too


class Slates:
    """Without `affinity`, these are the slates of a ranker of format 1."""

    def __init__(self, scorers: Scorers, affinity: Affinity | None) -> None:
        basis, self._affinity, self.is_first = scorers.basis, affinity, affinity is None
        self._features = FIRST_FEATURES if self.is_first else FEATURES
        self._basis, self.graph = basis, Transitions(basis.log, len(basis.counts), basis.index)
        self.directions = cast(GruScorer, scorers.each["gru4rec"]).table.directions
        self._of_items = basis.index.get("items", lambda: _of_items(scorers, self.graph))["columns"]

    def of(
        self, signals: Signals, context: Context, shelf: Shelf, wanted: Wanted | None = None
    ) -> Slate:
        steps = candidates.walk(signals.session, self.graph, self._basis.order)
        sources, own = candidates.first_sources(signals, steps), steps.latest
        order, _, unseen = self._basis.range(len(shelf.products))
        if self._affinity:
            sources["affinity"] = self._affinity.scores(steps.latest)
            own = np.append(own, context.history.strongest(OWNED)[0]) if context.history else own
        if shelf.ways and not self.is_first:
            sources["like"] = shelf.like(*candidates.newest(context.items))
            sources["fresh"] = among(sources["like"], unseen, -np.inf)
        taken = candidates.FIRST_TAKEN if self.is_first else candidates.TAKEN
        items = gathered(
            sources, {s: n for s, n in taken.items() if s in sources}, order, own, wanted
        )
        sources.pop("fresh", None)
        items = items if "like" in sources else items[items < len(self._basis.counts)]

        new = unseen[items] & (not self.is_first)
        columns = self._of_clicks(signals, steps, sources, items[~new]) if not new.all() else {}
        if new.any():
            columns = {n: _widened(c, new) if np.ndim(c) else c for n, c in columns.items()}
        if not self.is_first:
            columns |= _of_types(context, items) | {"is_new": new}
            columns |= of_sources({"like": sources["like"][items]}) if "like" in sources else {}
            columns |= shelf.features(items, *candidates.newest(context.items))
            columns |= context.history.features(items) if context.history else {}
        return Slate(items, as_rows(columns, self._features, len(items)))

    def _of_clicks(
        self, signals: Signals, steps: Walk, sources: dict[str, Scores], items: np.ndarray
    ) -> dict[str, Any]:
        """Of items that the log has."""
        clicked = {name: scores[items] for name, scores in sources.items() if name != "like"}
        columns = of_sources(clicked) | self._of_graph(steps, items)
        columns |= self._of_session(signals, steps, items)
        columns |= zip(OF_ITEMS, self._of_items[items].T, strict=True)
        last = dict(zip(OF_ITEMS, self._of_items[steps.latest[0]], strict=True))
        columns |= {f"last_{n}": last[n] for n in ("propensity", "events_a_session", "repeat_rate")}
        columns["propensity_gap"] = columns["propensity"] - last["propensity"]
        if self._affinity:
            trend, directions = np.log(columns["trend_10"]), self._affinity.table.vectors
            cosines = (
                directions[items] @ directions[steps.latest].T * (items[:, None] != steps.latest)
            )
            columns |= {"akin_last": cosines[:, 0], "akin_most": cosines.max(1)}
            for name in ("affinity", "gru4rec"):
                columns[f"{name}_recent"] = columns[f"{name}_gap"] + trend
            columns["near_recent"] = columns["walk_share"] * columns["trend_10"]
            columns["sources"] = sum(1 / (5 + columns[f"{name}_rank"]) for name in clicked)
        return columns

    def _of_graph(self, steps: Walk, items: np.ndarray) -> dict[str, Any]:
        graph, last = self.graph, steps.latest[:1]
        after, before = (cells(matrix, last, items)[0] for matrix in (graph.after, graph.before))
        beside, by_degree = cells(graph.near, steps.latest, items), graph.inverse_degree[items]
        near, further = steps.near[items], steps.further[items]
        return {
            "near": near,
            "further": further,
            "near_by_degree": near * by_degree,
            "further_by_degree": further * by_degree,
            "after": after,
            "after_rate": after / (graph.leaving[last[0]] + 2),
            "before": before,
            "beside_by_last": beside[0] * graph.inverse_degree[last[0]],
            "beside_by_degree": beside[0] * by_degree,
            "linked": (beside > 0).mean(0),
            "linked_most": (beside * graph.inverse_degree[steps.latest, None]).max(0),
        }

    def _of_session(self, signals: Signals, found: Walk, items: np.ndarray) -> dict[str, Any]:
        session, latest, directions = signals.session, found.latest, self.directions(found.latest)
        seen = items[:, None] == session[::-1]
        times, cosines = seen.sum(1), self.directions(items) @ directions.T
        return {
            "cosine_last": cosines[:, 0],
            "cosine_latest": cosines @ found.weights,
            "cosine_nearest_other": np.where(seen[:, :LATEST], 0, cosines).max(1),
            "cosine_most": cosines.max(1),
            "cosine_mean": cosines.mean(1),
            "times_seen": times,
            "since_seen": np.where(times, seen.argmax(1), -1),
            "first_seen": np.where(times, seen[:, ::-1].argmax(1), -1),
            "length": len(session),
            "distinct_share": len(set(session.tolist())) / len(session),
            "times_last": np.count_nonzero(session == latest[0]),
            "z": signals.z,
            "cosine_last_two": directions[0] @ directions[:2][-1],
        }


def _widened(column: np.ndarray, new: np.ndarray) -> np.ndarray:
    """With 0 for each new item."""
    whole = np.zeros(len(new), np.float32)
    whole[~new] = column
    return whole


def _of_types(context: Context, items: np.ndarray) -> dict[str, Any]:
    if not context.types.any():
        return {}
    seen_as = ((items[:, None] == context.items) * context.types).max(1)
    return {"seen_as": seen_as, "last_type": context.types[-1], "carted": context.types.mean()}


def _of_items(scorers: Scorers, graph: Transitions) -> dict[str, np.ndarray]:
    """An event's age runs from 1, at the log's start, to 0."""
    basis = scorers.basis
    events, counts, age = basis.log.items, basis.counts, np.linspace(1, 0, len(basis.log.items))
    first, last = np.zeros(len(counts)), np.ones(len(counts))
    np.maximum.at(first, events, age)
    np.minimum.at(last, events, age)
    recent = {s: np.bincount(events[age < s / 100], minlength=len(counts)) for s in RECENT}
    columns = {
        "propensity": np.log(scorers.propensity.items),
        "events_a_session": (counts + 1) / (basis.neighbours.sessions_with + 1),
        "repeat_rate": graph.after.diagonal() / (graph.leaving + 2),
        "onward_rate": (graph.leaving + 1) / (counts + 2),
        **{
            f"{TYPES[kind]}_rate": np.bincount(
                events[basis.log.types == kind], minlength=len(counts)
            )
            / (counts + 5)
            for kind in (1, 2)
        },
        "first_age": first,
        "last_age": last,
        **{f"recent_{share}": n for share, n in recent.items()},
        **{f"trend_{share}": (n + share / 100) / (counts + 1) for share, n in recent.items()},
    }
    return {"columns": np.column_stack([columns[name] for name in OF_ITEMS]).astype(np.float32)}
