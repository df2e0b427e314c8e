import numpy as np
import pytest
import torch

from prag_ray.data.storage.location import Location
from prag_ray.learn.loop import Loop
from prag_ray.retrieve.config import KeywordConfig
from prag_ray.retrieve.keywords import KeywordEstimator, KeywordLesson
from prag_ray.retrieve.vocabulary import Vocabulary

GPT2 = KeywordConfig(
    head="gpt2", model="distilbert/distilgpt2", epochs=2, batch_size=32, learning_rate=7e-4, beams=2
)


def test_top_words_are_rare_or_repeated_content_words():
    vocabulary = Vocabulary.fit(
        ["the tent leaks", "the tent leaks", "a tent pole", "tent", "tent"], 10
    )
    assert vocabulary.top("The tent's pole: the tent leaks") == ["leaks", "tent"]
    assert vocabulary.top("Tent, tent, leaks") == ["tent", "leaks"]


@pytest.mark.parametrize("config", [KeywordConfig(), GPT2], ids=["linear", "gpt2"])
def test_a_head_learns_and_reloads(snapshot, tmp_path, config):
    torch.manual_seed(0)
    lesson = KeywordLesson(snapshot.corpus, snapshot.embeddings, config, seed=0)
    list(Loop(lesson, config, seed=0).epochs())
    assert lesson.save(Location.of(tmp_path))["recall_at_5"] > 0.4  # chance is 0.02

    estimator = KeywordEstimator(Location.of(tmp_path), config, 384)
    rows = np.flatnonzero(snapshot.corpus.part == 2)[::10]
    found = estimator.estimate(snapshot.embeddings.reviews[rows])
    wanted = map(estimator.vocabulary.top, snapshot.corpus.texts(rows))
    assert np.mean([len(set(a) & set(b)) for a, b in zip(found, wanted, strict=True)]) > 2
    assert estimator.estimate(snapshot.embeddings.reviews[rows[:1]]) == found[:1]


def test_a_shortlist_made_near_a_vector_gives_its_own_keywords(snapshot, monkeypatch):
    monkeypatch.setattr("prag_ray.retrieve.keywords.SHORTLIST", 20)
    vectors = np.asarray(snapshot.embeddings.reviews[np.arange(8)], np.float32)
    estimator = KeywordEstimator(snapshot.folder("keywords"), snapshot.settings.keywords, 384)
    among = [estimator.shortlist(vector[None]) for vector in vectors]
    assert {len(words) for words in among} == {20}

    def logits(found):  # words that only occur together tie, in either order
        weights, biases = estimator._table
        numbers = [[estimator.vocabulary.words.index(word) for word in words] for words in found]
        return np.take_along_axis(vectors @ weights.T + biases, np.array(numbers), 1)

    shortlisted, whole = estimator.estimate(vectors, among), estimator.estimate(vectors)
    assert logits(shortlisted) == pytest.approx(logits(whole), abs=1e-4)
