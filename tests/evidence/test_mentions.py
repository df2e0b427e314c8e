"""What counts as a mention, on which side, and of which topic."""

from datetime import datetime

import numpy as np
import pytest

from prag_ray.data.reviews.ratings import Scale
from prag_ray.evidence.config import TopicsConfig
from prag_ray.evidence.examples import bundled_clauses
from prag_ray.evidence.mentions import teaching
from prag_ray.evidence.mentions.clauses import claim, clauses
from prag_ray.evidence.mentions.neutral import find_neutral
from prag_ray.evidence.mentions.sides import Sides
from prag_ray.evidence.mentions.tagger import FOLDER, known_topics
from prag_ray.workspace.settings import parse_value


@pytest.mark.parametrize(
    "parts",
    [
        "Good food|, |rude staff",
        "The room is small| but |clean.",
        "The pool is warm| and |the staff are kind.",
        "Although it is heavy|, |it never wobbles.",
        "The food and the service were great.",
        "The price, however, is high.",
        "It is not only light but strong.",
        "It sounds good, but only with a preamp.",
        "If it rains, the seams will leak.",
        "I thought it was flimsy and it would snap.",
        "It is 1,000 times better &amp; it won;t slip (small, but fine).",
    ],
)
def test_where_a_sentence_is_cut(parts):
    sentence = parts.replace("|", "")
    assert [sentence[slice(*span)] for span in clauses(sentence)] == parts.split("|")[::2]


@pytest.mark.parametrize(
    ("quote", "claimed"),
    [
        ("Also, the hood is deep", "The hood is deep."),
        ("I think that the hood is deep!!", "The hood is deep!"),
        ("My one complaint is that it leaks, though.", "It leaks."),
        ("iPads fit the pocket", "iPads fit the pocket."),
        ("I do not think it is worth it.", "I do not think it is worth it."),
        ("It seems to cover -10 too", "It seems to cover -10."),
    ],
)
def test_a_claim_loses_only_its_opening(quote, claimed):
    assert claim(quote) == claimed


def test_mixed_sentences_count_on_both_sides_and_so_does_praise_in_a_bad_review(read):
    found = read(
        (3, "Good food, rude staff"),
        (1, "The waiter ignored us. I have to admit the pasta was delicious."),
        (5, "We were in town for my sister's wedding. Great place!"),
    )
    assert found.mentions == [
        (0, "food", "positive", "Good food"),
        (0, "service", "negative", "rude staff"),
        (1, "food", "positive", "I have to admit the pasta was delicious."),
        (1, "service", "negative", "The waiter ignored us."),
        (2, "overall", "positive", "Great place!"),
    ]
    assert (found.finder.business, found.left_out) == (True, {"no verdict": 1})


def test_other_products_the_seller_and_spam_are_left_out_with_a_reason(read):
    found = read(
        "The battery lasts for ages. My old one died after a day.",
        "The sound is rich and clear. The parcel arrived two weeks late.",
        "It is easy to set up. Their customer service was rude.",
        "The bass is great, see example.com.",
        "The battery life is fucking great.",
        "Does the battery last?",
    )
    assert [mention[:2] for mention in found.mentions] == [
        (0, "battery life"),
        (1, "sound"),
        (2, "setup"),
        (4, "battery life"),
    ]
    reasons = ("another product", "link or contact detail", "abuse", "question")
    assert found.left_out == dict.fromkeys(reasons, 1) | {"seller or delivery": 2}
    assert not any("fuck" in str(point["citations"]) for point in found.points.values())


@pytest.mark.parametrize(
    "text", ["!!!", "Chumba ni kimya sana na kitanda ni kizuri sana kwa kulala.", "so, " * 4000]
)
def test_a_catalogue_without_a_verdict_has_no_mentions(read, text):
    found = read(text)
    assert (found.mentions, found.points, sum(found.left_out.values())) == ([], {}, 1)


def test_the_plainest_statements_have_their_side(read):
    pairs = [
        ("The battery lasts for days.", "The battery dies within an hour."),
        ("The price is low.", "The price is high."),
        ("The screen is bright.", "The screen is dim."),
        ("It never leaks.", "It leaks."),
    ]
    found = read(*(text for pair in pairs for text in pair))
    assert [mention[2] for mention in found.mentions] == ["positive", "negative"] * len(pairs)


def test_a_part_that_no_general_topic_covers_becomes_a_topic(read):
    verdicts = (
        "sturdy and solid",
        "easy to use",
        "very comfortable",
        "beautifully made",
    )
    found = read(*(f"The treadle is {v}." for v in verdicts), "The price is very fair.")
    assert [m[:2] for m in found.mentions] == [*((n, "treadle") for n in range(4)), (4, "price")]


def test_a_users_list_is_the_only_topics(read):
    found = read(
        "It is far too expensive.",
        "The zipper is smooth and strong.",
        "The sound is rich.",
        "Love it!",
        names=["Cost", "Closure: zip/zipper"],
    )
    assert [mention[1] for mention in found.mentions] == ["Cost", "Closure", None]


@pytest.mark.parametrize(
    "typed", ["[price, 'fit: size']", "[price, fit: size]", "price, fit: size"]
)
def test_a_list_of_topics_as_users_type_it(typed):
    names = TopicsConfig(names=parse_value("topics.names", typed)).names
    assert names == ("price", "fit: size")
    with pytest.raises(ValueError, match="a name of its own"):
        TopicsConfig(names=["price", "Price: cost"])


def test_old_reviews_can_be_left_out_and_recent_points_are_fresher(read):
    reviews = (5, "The bed is comfortable.", "2016-01-01"), (5, "The staff are kind.", "2020-01-01")
    fresh = {text: point["fresh"] for text, point in read(*reviews).points.items()}
    assert fresh == {reviews[0][1]: pytest.approx(0.25, abs=0.01), reviews[1][1]: 1}
    found = read(*reviews, oldest=datetime(2019, 1, 1))
    assert (list(found.points), found.left_out) == ([reviews[1][1]], {"too old": 1})


def test_the_neutral_rating_comes_from_the_texts_only_where_the_midpoint_misleads():
    ratings = np.repeat([1, 2, 3, 4, 5, 8, 10], [80, 60, 100, 220, 500, 20, 20])
    praise = np.interp(ratings, [1, 3, 5], [0.1, 0.5, 0.95])
    assert find_neutral(ratings, praise, Scale(1, 10)) == 3
    assert find_neutral(ratings[:960], praise[:960] + 0.1, Scale(1, 5)) == 3
    assert find_neutral(ratings[::30], praise[::30], Scale(1, 10)) == 5.5  # too few to tell


def test_words_get_their_side_from_the_catalogues_own_reviews():
    texts = [f"{word} {n}" for word in ("so woolly", "so glassy") for n in range(30)]
    sides = Sides.fit(Scale(1, 5), 3, texts, np.zeros(60), np.repeat([1, 5], 30))
    odds = sides.odds(["it is woolly", "it is glassy"], np.zeros(2), np.full(2, 3))
    assert odds[0] < -0.5 < 0.5 < odds[1]


def test_the_bundled_tagger_knows_the_bundled_topics_and_teaching_makes_one_like_it(tmp_path):
    assert known_topics() == sorted({t for clause in bundled_clauses() for t in clause.topics})
    first, last = teaching.teach(teaching.examples()[::300], tmp_path, epochs=2)
    assert last < first
    assert {file.name for file in tmp_path.iterdir()} == {file.name for file in FOLDER.iterdir()}
    assert (tmp_path / "adapter_config.json").read_text() == (
        FOLDER / "adapter_config.json"
    ).read_text()
