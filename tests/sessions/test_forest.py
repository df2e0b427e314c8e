import lightgbm
import numpy as np
import pytest

from prag_ray.sessions.forest import Forest


def test_the_flat_trees_score_as_lightgbm_does():
    features = np.random.default_rng(0).normal(size=(500, 4)).round(1).astype(np.float32)
    data = lightgbm.Dataset(features, features[:, 0] * features[:, 1])
    trees = lightgbm.train({"verbosity": -1, "num_threads": 1}, data, 10)
    np.testing.assert_allclose(Forest(trees.dump_model()).scores(features), trees.predict(features))
    credits = Forest(trees.dump_model()).credits(features)
    assert np.ptp(trees.predict(features) - credits.sum(1)) < 1e-9
    assert np.abs(credits[:, 2:]).mean() < np.abs(credits[:, :2]).mean() / 10


@pytest.mark.parametrize("leaves", [2, 32, 33, 64, 65])
def test_trees_of_any_size_do_also_on_their_thresholds(leaves):
    features = np.random.default_rng(0).normal(size=(700, 3)).astype(np.float32)
    data = lightgbm.Dataset(features, features[:, 0] * features[:, 1])
    options = {"verbosity": -1, "num_threads": 1, "num_leaves": leaves, "min_data_in_leaf": 1}
    model = (trees := lightgbm.train(options, data, 5)).dump_model()
    assert model["tree_info"][0]["num_leaves"] == leaves
    for row, tree in enumerate(model["tree_info"]):
        features[row] = tree["tree_structure"]["threshold"]
    np.testing.assert_allclose(Forest(model).scores(features), trees.predict(features), atol=1e-6)
