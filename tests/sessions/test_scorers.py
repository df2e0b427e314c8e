"""What every scorer must do. A new one is tested as soon as `SCORERS` names it."""

import numpy as np
import pyarrow as pa
import pytest

from prag_ray.catalogue.products import Products
from prag_ray.catalogue.shelf import Shelf
from prag_ray.data.events.sessions import Sessions
from prag_ray.data.items.catalogue import Catalogue
from prag_ray.data.storage.location import Location
from prag_ray.sessions.affinity.model import Affinity
from prag_ray.sessions.affinity.training import AffinityTraining
from prag_ray.sessions.config import SCORERS, GruConfig
from prag_ray.sessions.customers import Customers
from prag_ray.sessions.features import FEATURES, FIRST_FEATURES, Slates
from prag_ray.sessions.gru.training import GruTraining
from prag_ray.sessions.scorers.scorer import Basis
from prag_ray.sessions.signals import Scorers, Signals, fit_scorer
from prag_ray.sessions.slates import Context
from prag_ray.workspace.settings import Settings

ITEMS, UNSEEN = 6, 5
#: Mostly 0 leads to 1, and 2 to 3. The item 4 is rare.
LOG = Sessions.of(np.full(81, 2), np.array([0, 1, 0, 1, 0, 1, 2, 3] * 20 + [2, 4]))
CONFIGS = {name: getattr(Settings(), name, None) for name in SCORERS}


@pytest.fixture(scope="module")
def basis(tmp_path_factory):
    training = GruTraining(LOG, ITEMS, GruConfig(units=8, batch_size=8, negatives=4), 0, "cpu")
    list(training.epochs())
    training.finish(weights := Location.of(tmp_path_factory.mktemp("weights")))
    return Basis(LOG, ITEMS, weights)


@pytest.fixture(params=SCORERS)
def fit(request, basis):
    return lambda: fit_scorer(request.param, basis, CONFIGS[request.param])


@pytest.mark.parametrize("session", [[0], [UNSEEN], [2, 2, 2], [0, 1, 2, 3, 4] * 40])
def test_every_item_gets_a_finite_score(fit, session):
    scores = fit().scores(np.array(session))
    assert (scores.shape, scores.dtype) == ((ITEMS,), np.float32)
    assert np.isfinite(scores).all()


def test_what_follows_beats_the_rare_and_an_unseen_item_comes_last(fit):
    scores = fit().scores(np.array([0]))
    assert scores[1] > scores[4] >= scores[UNSEEN] == scores.min()


def test_an_answer_depends_on_nothing_but_its_session(fit):
    used, session = fit(), np.array([2, 0])
    first = used.scores(session).copy()
    used.scores(np.array([4, 1]))
    assert first.tolist() == used.scores(session).tolist() == fit().scores(session).tolist()
    assert session.tolist() == [2, 0]


@pytest.fixture(scope="module")
def affinity(basis):
    (training := AffinityTraining(ITEMS, 0)).fit(LOG, 4)
    (file := basis.weights / "affinity").write_arrays(training.arrays)
    return Affinity(file, basis)


def test_affinity_learns_both_ways_and_never_offers_a_seen_item(affinity):
    assert [affinity.scores(np.array([item])).argmax() for item in range(4)] == [1, 0, 3, 2]
    assert affinity.scores(np.array([0, 1])).argmax() > 1


def test_a_history_has_each_item_once_a_visit_and_nothing_later():
    types = np.array([0, 2, 0, 0, 0, 1, 0], np.int8)
    log = Sessions.of(
        np.array([3, 1, 2, 1]), np.array([4, 4, 1, 9, 1, 2, 7]), types, np.array([0, 1, 0, 0])
    )
    history = Customers(log).history(0, before=3)
    assert (history.items.tolist(), history.times.tolist()) == ([1, 2, 4], [2, 1, 1])
    assert (history.since.tolist(), history.types.tolist()) == ([0, 0, 1], [0, 1, 2])
    assert history.features(np.array([0, 1]))["own_share"].tolist() == [0, 1]
    assert Customers(log).history(1, before=1) is Customers(log).history(-1) is None


def test_the_rankers_features_are_what_their_names_say(basis, affinity):
    scorers, titles = Scorers(basis, CONFIGS, gamma=3), ["red pot", *"bcdef", "red pan"]
    catalogue = Catalogue(pa.table({"item": list("0123456"), "title": titles}), {}, {})
    shelf, context = Shelf(Products(catalogue, "012345"), None), Context.of(np.array([2, 0, 0]))
    signals = Signals(scorers, context.items)
    whole = Slates(scorers, affinity).of(signals, context, shelf)
    new = dict(zip(FEATURES, whole.features[ITEMS].tolist(), strict=True))
    assert (new["is_new"], new["gru4rec"], new["like_rank"] < 2, new["words_last"] > 0) == (
        1,
        0,
        1,
        True,
    )

    slate = Slates(scorers, None).of(signals, context, shelf)
    named = dict(zip(FIRST_FEATURES, slate.features.T.tolist(), strict=True))
    assert slate.items.tolist() == list(range(ITEMS))
    assert len(named) == 51
    assert named["times_seen"] == [2, 0, 1, 0, 0, 0]
    assert named["since_seen"] == [0, -1, 2, -1, -1, -1]
    assert named["after"] == [0, 60, 0, 0, 0, 0]
    assert named["sknn"] == signals["sknn"].tolist()
    assert (named["length"][0], named["times_last"][0]) == (3, 2)
    assert named["last_propensity"][0] == pytest.approx(2 * np.log(60))
