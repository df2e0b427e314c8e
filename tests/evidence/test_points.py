"""Points and their support, on one item whose reviews each test writes."""

import numpy as np
import pytest

from prag_ray.data.reviews import corpus as corpora
from prag_ray.encode.config import EncoderConfig
from prag_ray.encode.encoder import warm_encoder


def makers(found):
    return {tuple(sorted(point["authors"])): point["positive"] for point in found.points.values()}


def test_the_plainest_claim_leads_the_mentions_that_entail_it(read):
    found = read(
        (5, "After a long flight I sank into the wonderfully comfortable bed and slept for hours."),
        (5, "The bed is comfortable."),
        (4, "Tiny room, but the bed was soft and really comfortable."),
        (5, "The bed is nice and wide."),
    )
    point = found.points["The bed is comfortable."]
    assert (point["authors"][0], sorted(point["authors"])) == (1, [0, 1, 2])
    assert "the bed was soft and really comfortable." in [c["quote"] for c in point["citations"]]
    place = found.pool.claims.index("The bed is comfortable.")
    assert found.pool.counts()[:, place].tolist() == [3, 4, 0]
    assert found.pool.counts(user=2)[:, place].tolist() == [2, 3, 0]


def test_only_safe_reasons_become_points(read):
    found = read(
        (5, "The bed is very comfortable and soft."),
        (4, "The bed was soft and really comfortable."),
        (2, "The shower drains slowly and smells of mould."),
        (5, "We were in town for my sister's wedding."),
        (5, "The breakfast is fresh and tasty, see example.com."),
        (5, "Chumba ni kimya sana na kitanda ni kizuri sana, tulilala vizuri usiku wote."),
        (5, "Everyone loves the warm, spotless pool."),
    )
    assert makers(found) == {(0, 1): True, (2,): False}
    assert found.left_out["language not judged"] == 1


def test_reach_is_the_mean_cosine_to_the_reviews(read):
    texts = ["The bed is very comfortable and soft.", "We were in town for my sister's wedding."]
    [point] = read(*texts).points.values()
    own, other = warm_encoder(EncoderConfig(), "cpu", 1).encode(texts)
    assert (point["reach"], point["ready"]) == (
        pytest.approx((1 + own @ other) / 2, abs=0.01),
        True,
    )


def test_a_copied_review_counts_once_and_a_shared_sentence_each_time(read):
    said = "The bed is very comfortable and wonderfully soft."
    story = "We came for a week in May with both of our children, and took the night train home"
    copied = f"{story} on the last Sunday of the month. {said}"
    found = read(copied, copied, said, said, f"We flew in on Monday. {said}")
    assert (len(found.points[said]["authors"]), found.left_out["copied review"]) == (4, 2)


def test_a_large_item_is_read_in_pieces_and_all_its_support_counts(read, monkeypatch):
    """At a scale of one to a hundred."""
    monkeypatch.setattr(corpora, "SAMPLE", 10)
    said = ["The bed is very comfortable and soft.", "The pool is warm and spotless."]
    found = read(*((5, said[n % 4 == 0]) for n in range(300)), shard_reviews=40)
    embeddings, corpus = found.embeddings, found.embeddings.corpus
    assert (np.diff(corpus.piece_starts).max() < 80, len(embeddings.passages(0))) == (True, 10)
    mean = embeddings.reviews.astype(float).mean(0)
    np.testing.assert_allclose(embeddings.items("evidence"), [mean], atol=1e-3)

    assert {text: len(p["authors"]) for text, p in found.points.items()} == {
        said[0]: 225,
        said[1]: 75,
    }
    assert len({mention[0] for mention in found.mentions}) == 300
    for point in found.points.values():
        cited = [corpus.user[corpus.find(c["review_id"])] for c in point["citations"]]
        assert cited == point["authors"][:4]


def test_a_claim_s_strength_does_not_split_its_support_and_a_detail_keeps_its_own(read):
    found = read(
        (5, "The breakfast is phenomenal."),
        (4, "The breakfast was good."),
        (5, "Really nice breakfast."),
        (5, "The staff are friendly."),
        (5, "The staff are very quick."),
    )
    assert makers(found) == {(0, 1, 2): True, (3,): True, (4,): True}


def test_an_approved_quotation_goes_on_leading_when_a_plainer_one_arrives(read):
    old = "After a long day the bed was soft and really comfortable."
    reviews = (5, old), (5, "The bed is comfortable.")
    assert (old in read(*reviews).points, old in read(*reviews, kept=[old]).points) == (False, True)
