import math

import numpy as np
import pytest

from prag_ray.data.events.sessions import Sessions
from prag_ray.metrics.popularity import strata
from prag_ray.metrics.rankings import accuracy, exposure
from prag_ray.sessions.blends import STEPS, WEIGHTS, Blends, sweep_ranks, tune_blends
from prag_ray.sessions.config import RankerConfig
from prag_ray.sessions.propensity import Propensity, fit_gamma
from prag_ray.sessions.ranker import Examples, Ranker


def test_gamma_is_recovered():
    assert fit_gamma(np.random.default_rng(0).zipf(2.2, 5000)) == pytest.approx(2.2, abs=0.1)


def test_propensities_by_hand():
    log = Sessions.of(np.array([3, 2]), np.array([0, 1, 1, 1, 2]))
    propensity = Propensity(log, np.array([1, 3, 1]), gamma=3)
    assert propensity.items.tolist() == [1, 9, 1]
    actions = np.log([1, 5, 9])
    expected = (math.log(11 / 3) - actions.mean()) / actions.std()
    assert propensity.of_history(np.array([0, 1, 2])) == pytest.approx(expected)


def test_weights_by_hand():
    blends, z = Blends(0.3, threshold=0.5, below=0.8, shift=1), np.array([-1, 0.5, math.log(9) - 1])
    found = {name: WEIGHTS[blends.step(name, z)] for name in ("constant", "fixed", "dynamic")}
    np.testing.assert_allclose(
        list(found.values()), [[0.3] * 3, [0.8, 0.2, 0.2], [0.5, 0.2, 0.1]], 1e-6
    )


def test_the_sweep_by_hand():
    ranks = sweep_ranks(np.float32([1, 0.75, 0]), np.float32([0, 0.75, 1]), 1)
    assert ranks.tolist() == [2] * 6 + [1] * 9 + [2] * 6  # ties at 0.25 and 0.75 count against it


def test_tuning_finds_a_planted_threshold():
    z = np.linspace(-1, 1, 101)
    sweep = np.full((101, STEPS + 1), 99)
    sweep[z < -0.41, 16] = sweep[z > -0.41, 4] = 1
    blends = tune_blends(z, sweep)
    assert (blends.constant, blends.below, blends.threshold) == (0.2, 0.8, pytest.approx(-0.4))


@pytest.mark.parametrize("share", [1, 0.6])
def test_the_ranker_learns_which_feature_marks_the_target(share):
    features = np.random.default_rng(0).random((400, 10, 3), "f")
    places = features[:, :, 1].argmax(1)
    examples = Examples(
        features[:300].reshape(-1, 3),
        np.full(300, 10),
        np.eye(10, dtype=bool)[places[:300]].ravel(),
    )
    ranker = Ranker.fit(examples, "abc", RankerConfig(trees=30), seed=0, threads=1, share=share)
    firsts = [ranker.scores(slate).argmax() for slate in features[300:]]
    assert np.mean(firsts == places[300:]) > 0.8


def test_metrics_by_hand():
    ranks, popularity = np.array([1, 3, 20, 21, 500]), np.array([9, 8, 1, 7, 6])
    found = accuracy(ranks, np.array([0, 0, 1, 1, 2]), popularity, seed=0)
    assert [found[f"{name}_at_20"] for name in ("hr", "mrr", "ndcg", "tail_hr")] == pytest.approx(
        [0.6, (1 + 1 / 3 + 1 / 20) / 5, (1.5 + 1 / math.log2(21)) / 5, 1]
    )
    assert found["hr_at_20_low"] < 0.6 < found["hr_at_20_high"]
    assert exposure(np.array([3, 1, 0, 0]), np.array([10, 2, 5, 0])) == {
        "coverage": 2 / 3,
        "popularity": 8,
    }
    mrr = strata({"model": ranks}, popularity)["model"]["mrr"]
    assert (mrr["below"]["40"], mrr["above"]["60"]) == pytest.approx((0.025, 2 / 3))
    assert mrr["robustness"] == 0.05
