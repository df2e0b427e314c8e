"""A large catalogue's shortlists against the arrays of a small one, on the same models."""

import numpy as np
import pytest
from hypothesis import given as drawing
from hypothesis import strategies as st

from prag_ray.data.storage.location import Location
from prag_ray.learn import nearest, scores
from prag_ray.learn.index import Index
from prag_ray.learn.scores import Lazy, Order, ahead, among, best, given, padded, rank_of, ranks_of
from prag_ray.sessions.blends import sweep_ranks

SIZE = 30
VALUES = st.dictionaries(st.integers(0, SIZE - 1), st.sampled_from([0.25, 0.5, 1, 2]), max_size=9)
MASK = st.lists(st.booleans(), min_size=SIZE + 3, max_size=SIZE + 3).map(np.array)


def both(work):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scores, "LARGE", 0)
        patch.setattr(scores, "FEW", 2)
        large = work()
    return large, work()


def of(values):
    return given(np.array(list(values), np.int64), np.float32(list(values.values())), SIZE)


@drawing(VALUES, VALUES, VALUES, MASK, st.integers(1, SIZE), st.booleans())
def test_lists_of_sums_are_the_same(first, second, ranked, mask, count, filtered):
    order = Order(np.append(np.arange(SIZE) % 7 + 1, [0, 0, 0]))

    def lists():
        total = padded(of(first) * 0.5 + among(of(second), ~mask[:SIZE], 0), SIZE + 3)
        total[np.array([3, 4])] = -np.inf
        final = ahead(np.array(list(ranked), np.int64), np.float32(list(ranked.values())), total)
        found = best(final, order, count, mask if filtered else None)
        return isinstance(final, Lazy), found.tolist(), final[found].tolist()

    large, small = both(lists)
    assert large == (True, *small[1:])


@drawing(VALUES.filter(bool), VALUES)
def test_a_listed_target_has_the_same_ranks(first, second):
    target = min(first)
    large, small = both(lambda: sweep_ranks(of(first), of(second), target)[:-1].tolist())
    assert large == small
    assert len(set(both(lambda: rank_of(of(first), target)))) == 1


def test_faiss_finds_the_best_of_a_few_lists_also_under_a_filter(tmp_path, monkeypatch):
    monkeypatch.setattr(nearest, "SCANNED", 1500)
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(40, 12)).astype("f")
    vectors = centres[rng.integers(40, size=6000)] + rng.normal(0, 0.3, (6000, 12)).astype("f")
    biases, known = rng.normal(0, 0.2, 6000).astype("f"), np.arange(6000) % 50 > 0
    folder, order = Location.of(tmp_path), Order(np.zeros(6000))
    nearest.Nearest(vectors, biases, known, Index(folder, writing=True), "own")
    mapped = nearest.Nearest(vectors, biases, known, Index(folder), "own")
    for mask in (None, np.arange(6000) % 5 == 1, np.arange(6000) % 100 == 1):
        shared = []
        for query in centres[:10]:
            exact = np.where(known, vectors @ query + biases, -np.inf)
            found, right = (best(s, order, 20, mask) for s in (mapped.scores(query), exact))
            shared.append(np.isin(right, found).mean())
        assert np.mean(shared) > 0.95


def test_a_seen_item_that_the_search_has_missed_does_not_lift_the_target_past_first():
    values, seen = np.array([5, 4, 3, 2], np.float32), np.array([0, 1])
    assert ranks_of(values, 2, seen) == (3, 1)
    assert ranks_of(Lazy(4, values.take, lambda *_: np.array([1, 2, 3])), 2, seen) == (2, 1)
