"""A session's candidates for the ranker, and their features. None reads the target."""

from typing import Any, NamedTuple

import numpy as np

from prag_ray.sessions.ranking import best
from prag_ray.sessions.signals import Scorers, Signals
from prag_ray.sessions.transitions import Transitions, spread

#: Candidates from each source.
TAKEN = {"gru": 40, "wknn": 30, "sknn": 20, "walk": 30}
LATEST = 20  # of the session's own events, which are candidates too
DECAY = 0.75  # of an event's weight, for each later one
STONES = 30  # items from which a walk takes its second step
RECENT = (0.02, 0.1, 0.3)  # shares of the log over which popularity is also counted


class Slate(NamedTuple):
    items: np.ndarray
    features: np.ndarray


class Slates:
    def __init__(self, scorers: Scorers) -> None:
        log, counts = scorers.log, scorers.counts
        self._order, self._graph = scorers.order, Transitions(log, len(counts))
        embeddings = scorers.gru.embeddings
        self._directions = embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)
        self._inverse_degree = 1 / np.maximum(self._graph.degree, 1)
        age = np.linspace(1, 0, len(log.items))
        first, last = np.zeros(len(counts)), np.ones(len(counts))
        np.maximum.at(first, log.items, age)
        np.minimum.at(last, log.items, age)
        recent = [np.bincount(log.items[age < share], minlength=len(counts)) for share in RECENT]
        self._of_items = np.column_stack(
            [
                np.log(scorers.propensity.items),
                (counts + 1) / (scorers.neighbours.sessions_with + 1),
                self._graph.after.diagonal() / (self._graph.leaving + 2),
                (self._graph.leaving + 1) / (counts + 2),
                first,
                last,
                *recent,
                *((n + s) / (counts + 1) for n, s in zip(recent, RECENT, strict=True)),
            ]
        ).astype(np.float32)

    def of(self, signals: Signals) -> Slate:
        session, graph = signals.session, self._graph
        latest = session[::-1][:LATEST].copy()
        weights, last = DECAY ** np.arange(len(latest)), latest[:1]
        weights /= weights.sum()
        near = spread(graph.near, latest, weights * self._inverse_degree[latest])
        stones = best(near, self._order, STONES)
        further = spread(graph.near, stones, near[stones] * self._inverse_degree[stones])
        sources = {"gru": signals.gru, "wknn": signals.wknn, "sknn": signals.sknn}
        sources["walk"] = near + further
        found = [best(sources[name], self._order, count) for name, count in TAKEN.items()]
        items = np.unique(np.concatenate([latest, *found]))

        scores = np.stack([source[items] for source in sources.values()])
        tops = scores.max(1, keepdims=True)
        one = np.ones(1)
        after, before, beside = (
            spread(m, last, one)[items] for m in (graph.after, graph.before, graph.near)
        )
        seen = items[:, None] == session[::-1]
        times = seen.sum(1)
        cosines = self._directions[items] @ self._directions[latest].T
        columns = [
            *scores,
            scores[0] - tops[0],
            *(scores[1:] / np.maximum(tops[1:], 1e-9)),
            *(scores[:, None, :] > scores[:, :, None]).sum(2),
            near[items],
            further[items],
            near[items] * self._inverse_degree[items],
            further[items] * self._inverse_degree[items],
            after,
            after / (graph.leaving[last] + 2),
            before,
            beside * self._inverse_degree[last],
            beside * self._inverse_degree[items],
            cosines[:, 0],
            cosines @ weights,
            np.where(seen[:, :LATEST], 0, cosines).max(1),
            times,
            np.where(times, seen.argmax(1), -1),
            np.where(times, seen[:, ::-1].argmax(1), -1),
            self._of_items[items, 0] - self._of_items[last, 0],
        ]
        context: list[Any] = [
            len(session),
            len(set(session.tolist())) / len(session),
            np.count_nonzero(session == last),
            signals.z,
            self._directions[latest[0]] @ self._directions[latest[:2][-1]],
            *tops[:3, 0],
            *self._of_items[latest[0], :3],
        ]
        features = np.hstack(
            [np.array(columns).T, self._of_items[items], np.tile(context, (len(items), 1))],
            dtype=np.float32,
        )
        return Slate(items, features)
