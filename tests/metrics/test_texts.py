import math

import numpy as np
import pytest

from prag_ray.metrics.scorer import agreement
from prag_ray.metrics.texts import feature_use, mean_interval, variety


def test_variety_by_hand():
    assert variety(["a b a b", "A b c.", "a b a b"]) == pytest.approx(
        {
            "d1": 3 / 11,
            "d2": 3 / 8,
            "d1_sentence": (0.5 + 1 + 0.5) / 3,
            "d2_sentence": (2 / 3 + 1 + 2 / 3) / 3,
            "entr": math.prod(
                -sum(n / sum(counts) * math.log2(n / sum(counts)) for n in counts)
                for counts in ([5, 5, 1], [5, 2, 1], [2, 2, 1])
            )
            ** (1 / 3),
            "usr": 2 / 3,
        }
    )


def test_feature_use_by_hand():
    texts, gold = ["Zip and hood.", "The zip, the hood.", "Zipper."], ["zip", "pole", None]
    figures = feature_use(texts, gold, {"zip", "hood", "pole"})
    assert figures == pytest.approx({"fmr": 1 / 2, "fcr": 2 / 3, "div": 2 / 3})


def test_an_interval_counts_users_not_pairs():
    values = np.random.default_rng(0).normal(size=100)
    mean, low, high = mean_interval(np.repeat(values, 9), np.repeat(np.arange(100), 9), seed=0)
    assert mean == pytest.approx(values.mean())
    assert high - low == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.15)


def test_agreement_by_hand():
    first, second = np.arange(10.0), np.roll(np.arange(10.0), -2)
    assert agreement(np.eye(10), [first, second]) == {
        "agreement_at_5": 3,
        "agreement_at_5_random": 2.5,
    }
