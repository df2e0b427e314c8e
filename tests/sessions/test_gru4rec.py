import math

import numpy as np
import pytest
import torch

from prag_ray.data.events.sessions import Sessions
from prag_ray.data.storage.location import Location
from prag_ray.sessions.config import GruConfig
from prag_ray.sessions.gru.network import BprMax
from prag_ray.sessions.gru.training import GruTraining, in_stretches, timetable
from prag_ray.sessions.scorers.gru4rec import GruScorer
from prag_ray.sessions.scorers.scorer import Basis

CONFIG = GruConfig(units=16, batch_size=8, negatives=4, epochs=6, embedding_dropout=0.1)


def remembering(count=300):
    """After item 0, a session goes to its first item plus 4: only a state that lasts can tell."""
    firsts = np.random.default_rng(0).integers(1, 5, count)
    return Sessions.of(np.full(count, 3), np.column_stack([firsts, 0 * firsts, firsts + 4]).ravel())


def test_bpr_max_by_hand():
    loss = BprMax.apply(torch.tensor([[1.0, 2.0, 1.0 + math.log(3)]]), torch.tensor([1]), 1.0, 0.5)
    wins = 0.25 / (1 + math.exp(-1)) + 0.75 / (1 + 3 / math.e)
    size = 0.25 + 0.75 * (1 + math.log(3)) ** 2
    assert loss.item() == pytest.approx(-math.log(wins) + 0.5 * size)


@pytest.mark.parametrize("elu", [0.5, 1.0])
def test_the_written_gradient_is_the_true_one(elu):
    scores = torch.randn(3, 7, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    arguments = (scores.requires_grad_(), torch.tensor([0, 4, 2]), elu, 0.9)
    assert torch.autograd.gradcheck(BprMax.apply, arguments)


def test_lanes_take_whole_sessions_oldest_first():
    log = Sessions.of(np.array([4, 2, 1, 3, 2]), np.arange(12))
    assert timetable(log, 2).T.tolist() == [[0, 1, 2, 10], [4, 7, 8, -1]]


def test_adagrad_with_momentum_touches_only_the_given_rows():
    training = GruTraining(remembering(), 9, CONFIG, 0, "cpu")
    before = training.model.items.clone()
    for gradient in (3.0, 4.0):
        training.update_items(torch.tensor([2]), torch.full((1, 17), gradient))
    moved = (training.model.items - before)[:, 0].tolist()
    assert moved == pytest.approx([0, 0, -0.05 * (1 + 0.15 + 4 / 5), 0, 0, 0, 0, 0, 0], abs=1e-6)


def test_it_remembers_within_a_session_resumes_exactly_and_scores_without_torch(tmp_path):
    whole, resumed = (GruTraining(remembering(), 9, CONFIG, 0, "cpu") for _ in range(2))
    for epoch in whole.epochs():
        if epoch == 4:
            whole.save(tmp_path)
    resumed.load(tmp_path)
    assert list(resumed.epochs()) == [5, 6]
    assert torch.equal(resumed.model.items, whole.model.items)

    whole.finish(Location.of(tmp_path))
    scorer, items = (
        GruScorer(Basis(remembering(), 9, Location.of(tmp_path)), CONFIG),
        whole.model.items,
    )
    assert [scorer.scores(np.array([first, 0])).argmax() for first in range(1, 5)] == [5, 6, 7, 8]
    state = whole.model.cell(items[0, :-1], whole.model.cell(items[3, :-1]))
    expected = (items[:, :-1] @ state + items[:, -1]).detach()
    np.testing.assert_allclose(scorer.scores(np.array([3, 0])), expected, atol=1e-5)


def test_one_endless_session_is_shared_among_the_lanes():
    rng = np.random.default_rng(0)
    log = Sessions.of(np.array([3] * 1600 + [100_000, 3]), rng.integers(9, size=104_803))
    assert len(GruTraining(log, 9, GruConfig(), 0, "cpu").timetable) < 2 * len(log.items) / 128

    def steps(sessions):
        return [sessions.items[sessions.targets() + shift].tolist() for shift in (-1, 0)]

    assert steps(in_stretches(log, 128)) == steps(log)
    assert in_stretches(remembering(), 128).starts.tolist() == remembering().starts.tolist()
