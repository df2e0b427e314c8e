from types import SimpleNamespace

import numpy as np
import pytest
import torch

from prag_ray.data.storage.location import Location
from prag_ray.retrieve.biases import Biases
from prag_ray.retrieve.config import MarginalConfig, RetrieverConfig
from prag_ray.retrieve.histories import NO_ROW, Lists
from prag_ray.retrieve.marginal import Marginal
from prag_ray.retrieve.quick import PAIRS
from prag_ray.retrieve.retriever import Retriever, RetrieverLesson
from prag_ray.retrieve.strength import choose_strength
from prag_ray.workspace.explainer import StoredRetriever

USERS, ITEMS = np.array([0, 5, -1, 7, -1]), np.array([3, 3, 3, -1, -1])


def test_biases_by_hand():
    rows = SimpleNamespace(
        user=np.array([0, 0, 1]), item=np.array([0, 1, 0]), rating=np.array([5.0, 1, 3])
    )
    biases = Biases(rows, np.ones(3, bool))
    item, user = 2 / 12, (2 - 2 / 12 - 2 + 2 / 11) / 12
    assert biases.predict(np.array([0, -1, -1]), np.array([0, 0, -1])) == pytest.approx(
        [3 + item + user, 3 + item, 3]
    )


def test_lists_agree_with_a_loop():
    rng = np.random.default_rng(0)
    owners, rows = rng.integers(9, size=60), rng.permutation(60)[:45]
    codes, without = np.append(owners, -1), np.arange(61)
    for code, skipped, taken in zip(
        codes, without, Lists(owners, rows).take(codes, 4, without), strict=True
    ):
        expected = [row for row in rows if owners[row] == code and row != skipped][:4]
        assert taken.tolist() == expected + [NO_ROW] * (4 - len(expected))


def test_a_review_is_no_part_of_its_own_input(snapshot):
    corpus, histories = snapshot.corpus, StoredRetriever.of(snapshot).load("train").histories
    rows = np.flatnonzero(corpus.part == 0)[:40]
    batch = histories.batch(corpus.user[rows], corpus.item[rows], rows)
    for i, row in enumerate(rows):
        others = (corpus.item == corpus.item[row]) & (corpus.part == 0)
        others[row] = False
        np.testing.assert_allclose(
            batch["item_sum"][i], histories.vectors[others].astype(float).sum(0), atol=0.01
        )
        assert batch["taste_count"][i] == histories.users.counts[corpus.user[row]] - 1


def test_one_pair_at_a_time_equals_a_batch_even_for_unknown_ids(snapshot):
    retriever = StoredRetriever.of(snapshot).load("evidence")
    together = retriever.predict(USERS, ITEMS)
    for i in range(len(USERS)):
        for alone, batched in zip(retriever.predict(USERS[[i]], ITEMS[[i]]), together, strict=True):
            np.testing.assert_allclose(alone[0], batched[i], atol=1e-4, equal_nan=False)


@pytest.mark.parametrize("changes", [{}, {"tie": "item", "width": 384, "layers": 1, "heads": 2}])
def test_a_few_pairs_in_numpy_equal_many_in_torch(snapshot, tmp_path, changes):
    config, folder = RetrieverConfig(**changes), Location.of(tmp_path)
    lesson = RetrieverLesson(snapshot.corpus, snapshot.embeddings, config)
    torch.manual_seed(0)
    for weight in lesson.model.parameters():  # so that every one matters
        weight.data += 0.05 * torch.randn_like(weight)
    lesson.save(folder)
    retriever = Retriever(folder, StoredRetriever.of(snapshot).load("train").histories, config)
    seen = np.array([[-1, -1], [-1, -1], [4, 9], [-1, -1], [-1, -1]])
    many = [np.concatenate([part] * PAIRS) for part in (USERS, ITEMS, seen)]
    slow = retriever.predict(*many[:2], seen=many[2])
    for ours, theirs in zip(retriever.predict(USERS, ITEMS, seen=seen), slow, strict=True):
        np.testing.assert_allclose(ours, theirs[:5], atol=1e-4, equal_nan=False)


@pytest.mark.parametrize("tie", ["user", "item"])
@pytest.mark.parametrize("swap", ["histories", "ids"])
def test_the_shared_mean_equals_a_pass_for_each_sample(snapshot, tmp_path, tie, swap):
    config, folder = RetrieverConfig(tie=tie), Location.of(tmp_path)
    lesson = RetrieverLesson(snapshot.corpus, snapshot.embeddings, config)
    torch.nn.init.normal_(lesson.model.query[-1].weight)  # so that the ids matter
    lesson.save(folder)
    retriever = Retriever(folder, StoredRetriever.of(snapshot).load("train").histories, config)
    marginal = Marginal(retriever, MarginalConfig(samples=5, swap=swap), seed=0)
    users, items = np.array([[0], [5], [5]]), np.array([[3], [3], [4]])
    for user, item, mean in zip(
        users, items, marginal.means(users[:, 0], items[:, 0]), strict=True
    ):
        swapped = [(s, item) if tie == "user" else (user, s) for s in marginal.sample[:, None]]
        passes = [
            retriever.predict(*((user, item, pair) if swap == "ids" else pair)) for pair in swapped
        ]
        np.testing.assert_allclose(mean, np.mean([p.queries[0] for p in passes], 0), atol=1e-4)


def test_the_strongest_setting_that_costs_little_relevance_is_chosen():
    relevance = np.array([0.5, 0.5, 0.51, 0.51, 0.505, 0.5, 0.49, 0.4, 0.3, 0.3, 0.3])
    assert choose_strength(relevance, 0.02) == 0.5
    assert choose_strength(relevance, 0) == 0.3
