from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

import prag_ray
from prag_ray.data.sample import phrases, taste_of
from prag_ray.data.storage.location import Location
from prag_ray.encode.encoder import unit
from prag_ray.evidence.mentions.clauses import claim
from prag_ray.evidence.points import Rounded
from prag_ray.evidence.screen import is_personal
from prag_ray.explain.explanation import Request
from prag_ray.explain.method import Search
from prag_ray.explain.ranking import best_points
from prag_ray.wording.grounding import is_copy
from prag_ray.workspace.explainer import load_explainer

PLANTED = {
    sentence: (taste, polarity)
    for kind in phrases()["kinds"].values()
    for taste, lists in kind.items()
    for polarity, sentences in zip(("positive", "negative"), lists, strict=True)
    for sentence in sentences
}


def planted(citation):
    return next((made for text, made in PLANTED.items() if citation["quote"] in text), None)


@pytest.fixture(scope="module")
def explainer(snapshot):
    return load_explainer(snapshot)


@pytest.fixture(scope="module")
def rows(shop):
    return pq.read_table(shop / "explanations").to_pylist()


def test_planted_tastes_are_recovered(rows):
    cited = [planted(row["citations"][0]) if row["citations"] else None for row in rows]
    hits = [
        found == (taste_of(row["user"]), row["polarity"])
        for found, row in zip(cited, rows, strict=True)
    ]
    assert np.mean(hits) > 0.7  # chance is under 0.25


def test_texts_are_impersonal_and_supporters_make_the_same_point(rows):
    assert not any(is_personal(row["text"]) for row in rows if row["text"])
    assert any(is_personal(row["citations"][0]["quote"]) for row in rows if row["text"])
    assert max(row["support"] for row in rows) > 2
    for row in rows:
        assert len({c["review_id"] for c in row["citations"]}) <= row["support"] <= row["reviews"]
        assert len(set(map(planted, row["citations"]))) <= 1


def test_fit_is_the_personal_querys_cosine_with_reach_for_the_mean():
    query, mean, *vectors = np.random.default_rng(0).normal(size=(5, 8))
    search, vectors = Search(0, 0, "positive", query, mean, 0.7), np.array(vectors)
    direction, of_reach = search.fit
    assert vectors @ direction + of_reach * vectors @ mean == pytest.approx(
        vectors @ search.personal
    )
    direction, of_reach = search._replace(mean=query).fit
    assert (direction.any(), of_reach > 0) == (False, True)


@pytest.mark.parametrize("most", [1, 32, 500])
@pytest.mark.parametrize("pull", [0, 0.2, 5])
def test_the_best_points_are_those_of_a_whole_sort(most, pull):
    rng = np.random.default_rng(0)
    vectors = unit(rng.normal(size=(401, 8))).astype(np.float32)
    direction, among = pull * vectors[400], rng.permutation(400)[:300]
    bases, lone = rng.normal(size=300).round(1), rng.random(300) < 0.9
    scores = bases + vectors[among] @ direction
    order = np.lexsort((among, -scores, lone))[:most]
    points, found = best_points(vectors, Rounded.of(vectors), among, bases, lone, direction, most)
    assert (points.tolist(), found) == (
        among[order].tolist(),
        pytest.approx(scores[order], abs=1e-5),
    )


def test_auto_polarity_follows_the_predicted_rating(rows):
    assert {(row["polarity"], row["rating"] < 3) for row in rows} == {
        ("positive", False),
        ("negative", True),
    }


def test_one_question_gets_the_batch_answer(shop, rows):
    model = prag_ray.load(shop)
    for row in rows[::9]:
        answer = model.explain(row["item"], user=row["user"], polarity="auto")
        assert answer == row | {"rating": pytest.approx(row["rating"], abs=1e-3)}


def test_nobody_is_shown_their_own_review(shop, explainer):
    reviews = pq.read_table(shop / "reviews").to_pylist()
    authors = {review["review_id"]: review["user"] for review in reviews}
    answers = explainer.explain([Request(r["user"], r["item"]) for r in reviews[:120]])
    assert all(answer.citations for answer in answers)
    assert all(authors[c.review_id] != answer.user for answer in answers for c in answer.citations)


def test_unknown_users_and_items_get_answers(explainer):
    stranger, nobody, lost = explainer.explain(
        [
            Request("stranger", "alder-tent"),
            Request(None, "alder-tent"),
            Request("shopper-001", "?"),
        ]
    )
    assert stranger.text
    assert stranger == replace(nobody, user="stranger")
    assert (lost.kind, lost.text, lost.reason, lost.reviews) == ("none", None, "unknown item", 0)
    assert 1 <= lost.rating <= 5
    assert explainer.explain([]) == []


def test_a_point_is_worded_once_and_keeps_its_own_words_when_the_check_fails(snapshot, copy):
    strict = snapshot.settings.check.model_copy(update={"threshold": 1.0})
    snapshot = replace(
        snapshot,
        root=Location.of(copy),
        settings=snapshot.settings.model_copy(update={"check": strict}),
    )
    requests = [Request(f"shopper-{n:03d}", "alder-tent") for n in range(40)]
    answers = (first := load_explainer(snapshot)).explain(requests)
    shown, corpus = [answer for answer in answers if answer.text], snapshot.corpus
    leads = {corpus.users[corpus.user[corpus.find(a.citations[0].review_id)]] for a in shown}
    assert {answer.user for answer in answers if not answer.text} <= leads  # never their own
    assert all(is_copy(claim(a.citations[0].quote), a.text) for a in shown)
    assert all((a.kind == "quoted") == (a.text == a.citations[0].quote) for a in shown)
    assert not any(is_personal(answer.text) for answer in shown)
    assert len({answer.text for answer in shown}) <= first.wordings.save() < 15

    assert (second := load_explainer(snapshot)).explain(requests) == answers
    assert second.wordings.save() == 0
