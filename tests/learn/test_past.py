from itertools import count

import numpy as np
import pandas as pd
import pytest

from prag_ray.data.config import DataConfig
from prag_ray.data.read.source import Source
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.ingest import write_corpus
from prag_ray.data.reviews.lineage import Lineage
from prag_ray.data.splits import TEST, VALID
from prag_ray.data.storage.location import Location
from prag_ray.encode.embeddings import Embeddings
from prag_ray.learn.past import Past

FIRST = pd.DataFrame(
    {
        "user": [f"u{n}" for n in range(100)],
        "item": [f"i{n % 4}" for n in range(100)],
        "text": [f"Review number {n}." for n in range(100)],
        "split": ["train"] * 40 + ["valid"] * 20 + ["test"] * 40,
    }
)


@pytest.fixture
def read(tmp_path):
    folders = (Location.of(tmp_path / str(number)) for number in count())

    def run(reviews):
        reviews.to_csv(file := tmp_path / "reviews.csv", index=False)
        write_corpus(Source(str(file)), DataConfig(), 0, folder := next(folders))
        return Embeddings(folder, Corpus(folder)), folder

    return run


def users(corpus, rows):
    return list(corpus.values("user", rows))


def test_a_review_that_a_model_has_met_is_never_scored(read, tmp_path):
    second = FIRST.copy()
    second.loc[0, "split"] = "valid"
    second.loc[1, ["text", "split"]] = "Edited.", "test"
    second.loc[2, ["user", "split"]] = "renamed", "test"
    second.loc[40, "split"] = "test"
    second.loc[99, "split"] = "valid"  # which harms nothing
    second.loc[100] = "new", "i0", "Another.", "test"
    third = second.copy()
    third.loc[3, "split"] = "test"  # comes back
    (one, _), (two, _), (three, folder) = map(read, (FIRST, second.drop(3), third))

    past = Past().followed(one, two, 0)
    assert set(users(two.corpus, past.spoiled)) == {"u0", "u1", "renamed", "u40"}
    assert past.drift == pytest.approx(0.04)
    assert past.may_go_on(None, two.corpus.part)
    assert not past.may_go_on("an erasure", two.corpus.part)
    past.save(model := Location.of(tmp_path / "model"))
    Past.load(model).followed(two, three, 0).save(model)
    corpus = Corpus(folder, [model])
    sample = users(corpus, corpus.test_sample(100, 0))
    assert set(sample) == {"new", *FIRST.user[60:99]}
    assert set(users(corpus, np.flatnonzero(corpus.held_out(TEST)))) == set(sample)
    assert set(users(corpus, np.flatnonzero(corpus.held_out(VALID)))) == {"u99", *FIRST.user[41:60]}


def test_test_reviews_keep_their_turns(read):
    (one, _), (two, _) = read(FIRST), read(FIRST.drop([0, 70]))
    before = users(one.corpus, one.corpus.test_order(0))
    before.remove("u70")
    assert users(two.corpus, Past().followed(one, two, 0).arrays["tests"]) == before


@pytest.mark.parametrize("other", [FIRST.assign(split=FIRST.split[::-1].values), FIRST[25:]])
def test_another_split_or_much_drift_starts_anew(read, other):
    (one, _), (two, _) = read(FIRST), read(other)
    assert not Past().followed(one, two, 0).may_go_on(None, two.corpus.part)


def test_an_edited_review_is_matched_once_by_its_user_and_item(read):
    second = FIRST.drop(5)
    second.loc[0, "text"] = "Edited."
    second.loc[100] = "u0", "i0", "And once more.", "train"
    old, new = (read(reviews)[0].corpus for reviews in (FIRST, second))
    rows, gone = Lineage(old, new).matches()
    assert (users(old, gone), users(new, np.flatnonzero(rows < 0))) == (["u5"], ["u0"])
    assert users(old, rows[rows >= 0]) == users(new, np.flatnonzero(rows >= 0))
