import lightgbm
import numpy as np

from prag_ray.sessions.forest import Forest


def test_the_flat_trees_score_as_lightgbm_does():
    features = np.random.default_rng(0).normal(size=(500, 4)).round(1).astype(np.float32)
    data = lightgbm.Dataset(features, features[:, 0] * features[:, 1])
    trees = lightgbm.train({"verbosity": -1, "num_threads": 1}, data, 10)
    np.testing.assert_allclose(Forest(trees.dump_model()).scores(features), trees.predict(features))
    credits = Forest(trees.dump_model()).credits(features)
    assert np.ptp(trees.predict(features) - credits.sum(1)) < 1e-9
    assert np.abs(credits[:, 2:]).mean() < np.abs(credits[:, :2]).mean() / 10
