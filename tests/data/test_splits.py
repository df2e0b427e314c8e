import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from prag_ray.data.splits import TEST, TRAIN, VALID, hold_out

REVIEW = st.tuples(st.integers(0, 12), st.integers(0, 12), st.integers(0, 200))


@given(st.lists(REVIEW, min_size=1, max_size=150), st.integers(0, 100))
def test_nothing_leaks_and_nobody_is_left_without_training_reviews(reviews, seed):
    users, items, texts = np.array(reviews).T
    draws = np.random.default_rng(seed).integers(2**63, size=(13, 13), dtype=np.uint64)[
        users, items
    ]
    parts = hold_out([users, items], texts, draws, {TEST: 0.1, VALID: 0.1})
    assert set(users[parts == TRAIN]) == set(users)
    assert set(items[parts == TRAIN]) == set(items)
    for keys in (texts, draws):
        assert len(set(zip(keys, parts, strict=True))) == len(set(keys))


def test_texts_that_all_repeat_are_still_held_out():
    users, items = np.divmod(np.arange(3000), 60)
    draws = np.random.default_rng(0).integers(2**63, size=3000, dtype=np.uint64)
    parts = hold_out([users, items], np.arange(3000) // 3, draws, {TEST: 0.1, VALID: 0.1})
    assert np.bincount(parts).tolist() == [2400, 300, 300]
