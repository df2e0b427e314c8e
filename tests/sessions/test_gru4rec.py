import math

import numpy as np
import pytest
import torch

from prag_ray.data.events.sessions import Sessions
from prag_ray.data.storage.location import Location
from prag_ray.sessions.config import GruConfig
from prag_ray.sessions.gru.lanes import in_stretches, timetable
from prag_ray.sessions.gru.network import bpr_max
from prag_ray.sessions.gru.steps import CpuSteps, Steps
from prag_ray.sessions.gru.training import GruTraining
from prag_ray.sessions.scorers.gru4rec import GruScorer
from prag_ray.sessions.scorers.scorer import Basis
from prag_ray.sessions.warm import Start, folded_in

MILD = {"embedding_dropout": 0.1, "hidden_dropout": 0.1, "regularisation": 0.2}
CONFIG = GruConfig(units=16, batch_size=8, negatives=4, epochs=6, **MILD)


def remembering(count=300):
    """After item 0, a session goes to its first item plus 4: only a state that lasts can tell."""
    firsts = np.random.default_rng(0).integers(1, 5, count)
    return Sessions.of(np.full(count, 3), np.column_stack([firsts, 0 * firsts, firsts + 4]).ravel())


def test_bpr_max_by_hand():
    loss = bpr_max(torch.tensor([[1.0, 2.0, 1.0 + math.log(3)]]), torch.tensor([1]), 1.0, 0.5)
    wins = 0.25 / (1 + math.exp(-1)) + 0.75 / (1 + 3 / math.e)
    size = 0.25 + 0.75 * (1 + math.log(3)) ** 2
    assert loss.item() == pytest.approx(-math.log(wins) + 0.5 * size)


@pytest.mark.parametrize("elu", [0.5, 1.0])
def test_the_written_steps_are_those_of_autograd(elu):
    config = CONFIG.model_copy(update={"elu": elu, "epochs": 1})
    fast, slow = (GruTraining(remembering(), 9, config, 0, "cpu") for _ in range(2))
    slow.steps = Steps(slow.model, config, config.batch_size)
    assert isinstance(fast.steps, CpuSteps)
    assert list(fast.epochs()) == list(slow.epochs()) == [1]
    assert fast.curve[1] == pytest.approx(slow.curve[1], rel=1e-4)
    for name, weight in fast.steps.weights.items():
        np.testing.assert_allclose(weight, slow.steps.weights[name], atol=1e-4)


def test_lanes_take_whole_sessions_oldest_first():
    log = Sessions.of(np.array([4, 2, 1, 3, 2]), np.arange(12))
    assert timetable(log, 2).T.tolist() == [[0, 1, 2, 10], [4, 7, 8, -1]]


def test_adagrad_with_momentum_touches_only_the_given_rows():
    training = GruTraining(remembering(), 9, CONFIG, 0, "cpu")
    before = training.model.items.clone()
    for gradient in (3.0, 4.0):
        training.steps.update(np.array([2]), torch.full((17 + 6 * 16 * 17,), gradient))
    moved = (training.model.items - before)[:, 0].tolist()
    assert moved == pytest.approx([0, 0, -0.05 * (1 + 0.15 + 4 / 5), 0, 0, 0, 0, 0, 0], abs=1e-6)


def test_it_remembers_within_a_session_resumes_exactly_and_scores_without_torch(tmp_path):
    whole, resumed = (GruTraining(remembering(), 9, CONFIG, 1, "cpu") for _ in range(2))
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


def test_a_later_training_keeps_what_it_knew_under_new_codes(tmp_path):
    list((first := GruTraining(remembering(), 9, CONFIG, 0, "cpu")).epochs())
    first.finish(folder := Location.of(tmp_path))
    shifted = Sessions.of(np.full(1000, 3), remembering(1000).items + 1)
    later = GruTraining(shifted, 10, CONFIG, 1, "cpu", Start(folder, 900, np.arange(-1, 9)))
    assert torch.equal(later.model.items[1:], first.model.items)
    assert torch.equal(later.steps.squares["items"][1:], first.steps.squares["items"])
    assert list(later.epochs()) == [1, 2, 3]
    assert later.finish(folder) == {"events": 600, "warm": True}


def test_a_new_item_gets_the_mean_of_its_company():
    rows, log = (
        np.float32([[1, 0], [0, 1], [8, 8]]),
        Sessions.of([3, 2, 1], np.r_[0, 1, 2, 0, 1, 3]),
    )
    table = folded_in(rows, np.array([1, -1, 0, -1]), log)
    np.testing.assert_allclose(table, [[0, 1], [0.25, 0.75], [1, 0], [3, 3]], atol=0.01)
