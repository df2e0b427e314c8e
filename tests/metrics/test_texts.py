import math

import numpy as np
import pytest

from prag_ray.data.splits import TEST
from prag_ray.encode.encoder import Encoder
from prag_ray.metrics.intervals import mean_interval
from prag_ray.metrics.scorer import ShardText, agreement, score_texts
from prag_ray.metrics.texts import feature_use, variety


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


def test_only_a_whole_training_sentence_is_entailed_without_the_judge(snapshot):
    shard = ShardText(snapshot.corpus, snapshot.embeddings.every_passage(0))
    row = next(row for row in shard.rows if snapshot.corpus.part[row] == TEST)
    sentence, asked = shard.text(shard.pool(row)[0]), []
    records = [{"row": row, "text": text, "judged": True} for text in (sentence, sentence[:-4])]

    def refuse(premises, claims):
        asked.extend(claims)
        return [False] * len(claims)

    score_texts(shard, records, Encoder(snapshot.settings.encoder).encode, refuse)
    assert [record["entailed"] for record in records] == [True, False]
    assert asked == [sentence[:-4]] * 3
