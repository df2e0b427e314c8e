import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_sknn import PlainSknn

from prag_ray.data.events.sessions import Sessions
from prag_ray.learn.scores import rank_of
from prag_ray.learn.sparse import spread
from prag_ray.learn.top import top
from prag_ray.sessions.config import NeighboursConfig
from prag_ray.sessions.scorers import neighbours
from prag_ray.sessions.scorers.neighbours import Neighbours
from prag_ray.sessions.transitions import Transitions

SESSION = st.lists(st.integers(0, 9), min_size=1, max_size=6)


def log(sessions):
    return Sessions.of(np.array([len(s) for s in sessions]), np.concatenate(sessions))


def scores(method, sessions, session, **config):
    found = method(Neighbours(log(sessions), 10), np.array(session), NeighboursConfig(**config))
    return dict(zip(*(column.tolist() for column in found), strict=True))


def test_sknn_by_hand():
    sessions = [[0, 1, 2, 1], [0, 3], [4, 5], [1, 6]]
    first = 2 / math.sqrt(6)
    assert scores(Neighbours.sknn, sessions, [0, 1, 0]) == pytest.approx(
        {0: first + 0.5, 1: first + 0.5, 2: first, 3: 0.5, 6: 0.5}
    )
    assert scores(Neighbours.sknn, sessions, [0, 1], neighbours=2).keys() == {0, 1, 2, 6}
    assert scores(Neighbours.sknn, sessions, [0, 1], sample=2).keys() == {0, 1, 3, 6}
    assert scores(Neighbours.sknn, sessions, [9]) == {}


def test_wknn_by_hand():
    old = math.exp(-1 / neighbours.HISTORY_STEPS) / 2 * math.exp(-1 / neighbours.AGE)
    new = 1 / math.sqrt(6) * math.exp(-0.5 / neighbours.AGE)
    step = math.exp(-1 / neighbours.NEIGHBOUR_STEPS)
    assert scores(Neighbours.wknn, [[0, 2], [1, 2, 3]], [0, 1]) == pytest.approx(
        {0: old, 1: new, 2: (old + new) * step, 3: new * step**2}
    )


@given(st.lists(SESSION, min_size=1, max_size=30), SESSION, st.integers(1, 8), st.integers(1, 12))
def test_sknn_agrees_with_dictionaries_and_sets(sessions, session, count, sample):
    assert scores(
        Neighbours.sknn, sessions, session, neighbours=count, sample=sample
    ) == pytest.approx(dict(PlainSknn(sessions, count, sample).scores(session)))


def test_transitions_by_hand():
    graph = Transitions(log([[0, 1, 2], [0, 0, 1]]), 3)
    assert graph.after.toarray().tolist() == [[1, 2, 0], [0, 0, 1], [0, 0, 0]]
    assert graph.near.toarray().tolist() == [[0, 2.5, 0.5], [2.5, 0, 1], [0.5, 1, 0]]
    assert spread(graph.near, np.array([0, 2]), np.array([2, 1])).tolist() == [0.5, 6, 1]


@given(st.lists(st.sampled_from([-np.inf, -1, 0, 0.5, 2]), min_size=1), st.integers(1, 9))
def test_the_best_are_those_of_a_full_sort(values, count):
    values, order = np.array(values, "f"), np.arange(len(values))[::-1].copy()
    expected = [i for i in np.lexsort((order, -values)) if values[i] > -np.inf]
    assert top(values, order, count).tolist() == expected[:count]


def test_ties_count_against_the_target():
    assert [rank_of(np.array([3, 1, 3, 0, 0]), target) for target in range(5)] == [2, 3, 2, 5, 5]


@pytest.mark.parametrize("count", [0, 3, 20, 9000])
def test_skipping_groups_loses_none_of_the_best(count):
    rng = np.random.default_rng(count)
    scores, order = rng.poisson(0.01, 8000).astype(np.float32), rng.permutation(8000)
    scores[:300] = -np.inf
    assert (
        top(scores, order, count).tolist() == np.lexsort((order, -scores))[:7700][:count].tolist()
    )
