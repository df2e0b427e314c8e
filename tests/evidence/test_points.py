"""Grouping and the editor, on one item whose reviews each test writes."""

from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

from prag_ray.data.reviews.ratings import Scale
from prag_ray.data.storage.location import Location
from prag_ray.encode.config import EncoderConfig
from prag_ray.encode.embeddings import vector_column
from prag_ray.encode.encoder import Encoder
from prag_ray.evidence.citation import Citation
from prag_ray.evidence.classifiers import Classifiers
from prag_ray.evidence.config import PointsConfig
from prag_ray.evidence.examples import bundled_passages
from prag_ray.evidence.grouping import Grouper
from prag_ray.evidence.points import Point
from prag_ray.explain.editor import edit
from prag_ray.wording.config import CheckConfig, ReaderConfig
from prag_ray.wording.wordings import Wordings
from prag_ray.workspace.explainer import StoredWordings

FRENCH = "La chambre est très calme et le lit est vraiment confortable."


@pytest.fixture(scope="module")
def points_of(snapshot):
    encoder, classifiers = Encoder(EncoderConfig()), Classifiers.load(snapshot.folder("points"))

    def group(*reviews):
        """Each review is a rating and one sentence, by a user of its own."""
        ratings, texts = zip(*reviews, strict=True)
        rows = np.arange(len(texts))
        corpus = SimpleNamespace(
            user=rows, item=rows * 0, rating=np.array(ratings), scale=Scale(1, 5)
        )
        columns = {
            "row": rows,
            "review_id": rows.astype(str),
            "start": rows * 0,
            "end": list(map(len, texts)),
        }
        passages = pa.table(
            columns | {"quote": texts, "vector": vector_column(encoder.encode(texts))}
        )
        points = Grouper(corpus, classifiers, PointsConfig(), ("en",)).points(passages)
        return {tuple(sorted(point["authors"])): point for point in points.to_pylist()}

    return group


def test_only_safe_reasons_in_the_main_language_become_points(points_of):
    points = points_of(
        (5, "The bed is very comfortable and soft."),
        (4, "The bed was soft and really comfortable."),
        (2, "The shower drains slowly and smells of mould."),
        (5, "We were in town for my sister's wedding."),
        (5, "The breakfast is fresh and tasty, see example.com."),
        (5, FRENCH),
        (5, "Everyone loves the warm, spotless pool."),
        (5, "The walls are thin and let in every noise."),
    )
    assert {authors: point["positive"] for authors, point in points.items()} == {
        (0, 1): True,
        (2,): False,
    }


def test_reach_is_the_mean_cosine_to_the_reviews(points_of):
    texts = ["The bed is very comfortable and soft.", "We were in town for my sister's wedding."]
    [point] = points_of(*((5, text) for text in texts)).values()
    own, other = Encoder(EncoderConfig()).encode(texts)
    assert (point["reach"], point["ready"]) == (
        pytest.approx((1 + own @ other) / 2, abs=0.01),
        True,
    )


@pytest.mark.parametrize(
    "texts",
    [
        (
            "The bed is very comfortable.",
            "The bed is hard and uncomfortable.",
            "The bed is too narrow and uncomfortable.",
        ),
        (
            "The room is quiet and peaceful at night.",
            "The room is far too noisy at night.",
            "The room is very noisy and loud at night.",
        ),
    ],
)
def test_a_point_that_most_contradict_is_dropped(points_of, texts):
    points = points_of(*zip((5, 2, 1), texts, strict=True))
    assert {point["positive"] for point in points.values()} == {False}


def test_an_item_reviewed_in_french_has_points_to_quote(points_of):
    points = points_of(
        (5, FRENCH),
        (1, "Le petit déjeuner est beaucoup trop cher pour ce que c'est."),
        (5, "The bed is very comfortable and the room is quiet."),
    )
    assert {a: (p["positive"], p["readable"]) for a, p in points.items()} == {
        (0,): (True, False),
        (1,): (False, False),
    }


def test_the_editor_passes_over_stories_and_names_and_never_rewords_french(snapshot, tmp_path):
    def point(*quotes, rewordable=True):
        citations = tuple(Citation(str(n), 0, len(quote), quote) for n, quote in enumerate(quotes))
        return Point(0, "positive", quotes[:1], (), citations, len(quotes), rewordable)

    story, named = "We flew in on a Monday.", "The guide Maria explains the history clearly."
    good = point("I thought the guide explains the history clearly", named)
    wordings = Wordings(
        Location.of(tmp_path), ReaderConfig(), CheckConfig(), StoredWordings.of(snapshot).adapter()
    )
    candidates = [
        [point(story), point(named), good],
        [point(story)],
        [],
        [point(FRENCH, rewordable=False)],
    ]
    first, second, third, french = edit(candidates, wordings, 0.5, outcomes := {})
    assert first.text == "The guide explains the history clearly."
    assert (first.point.citations, first.point.support) == (good.citations[:1], 2)
    assert (second, third, french.text) == (None, None, FRENCH)
    assert list(outcomes.values()).count("") == len(outcomes) - 2
    assert edit(candidates, wordings, 0.5, outcomes) == [first, second, third, french]


def test_the_classifiers_work_on_a_new_domain_with_a_new_encoder():
    seen = [passage for passage in bundled_passages() if passage.domain != "hospitality"][::2]
    new = [passage for passage in bundled_passages() if passage.domain == "hospitality"]
    encoder = Encoder(EncoderConfig(model="intfloat/e5-small-v2"))
    vectors = encoder.encode([passage.text for passage in seen])
    classifiers = Classifiers.fit(seen, vectors, [], vectors[:0], np.zeros(0, bool))
    texts, labels = [p.text for p in new], np.array([p.label for p in new])
    quality, positive = classifiers.judge(texts, encoder.encode(texts))
    reason = np.isin(labels, ("praise", "complaint"))
    assert reason[quality > np.quantile(quality, 0.75)].mean() > 0.8  # 0.46 by chance
    assert np.mean((positive > 0.5)[reason] == (labels == "praise")[reason]) > 0.85
    assert classifiers.floor > 0.6  # this encoder's cosines are all high


def test_a_copied_review_supports_a_point_once(points_of):
    copied = (5, "The bed is very comfortable and wonderfully soft.")
    assert list(points_of(copied, copied, (4, "The bed was soft and really comfortable."))) == [
        (0, 2)
    ]
