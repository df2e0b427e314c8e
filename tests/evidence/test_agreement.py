"""Which points may be shown, and what a user cares about."""

import numpy as np
import pyarrow as pa
import pytest

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.storage.location import Location
from prag_ray.evidence.tables import TALLIES
from prag_ray.evidence.topics.interests import Interests, write_interests
from prag_ray.explain.by_points import allowed


def shown(pool, polarity, user=UNKNOWN, min_reviewers=1):
    counts = pool.counts(user)
    places = allowed(pool, user, polarity, counts, min_reviewers)
    return [pool.claims[n] for n in places[np.argsort(-counts[1, places], kind="stable")]]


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
        (
            "The battery lasts for days.",
            "It needs charging every few hours.",
            "Mine is flat by lunchtime every day.",
        ),
    ],
)
def test_praise_that_more_reviewers_fault_is_never_shown(read, texts):
    pool = read(*zip((5, 2, 1), texts, strict=True)).pool
    assert (shown(pool, "positive"), bool(shown(pool, "negative"))) == ([], True)


def test_a_lone_remark_can_be_forbidden(read):
    pool = read(
        (5, "The breakfast is fresh and tasty."),
        *[(5, "The bed is very comfortable.")] * 2,
        (5, "The walls are thin and let in every noise."),
    ).pool
    assert shown(pool, "positive") == [
        "The bed is very comfortable.",
        "The breakfast is fresh and tasty.",
    ]
    assert shown(pool, "positive", min_reviewers=2) == ["The bed is very comfortable."]
    assert shown(pool, "negative") == []  # alone, and with the highest rating


def test_a_leads_author_gets_the_point_only_where_another_has_the_same_words(read):
    pool = read(*["The bed is very comfortable."] * 2, "The breakfast is fresh and tasty.").pool
    assert [len(shown(pool, "positive", user)) for user in (0, 1, 2)] == [2, 2, 1]


def test_an_interest_is_writing_of_a_topic_more_than_the_items_other_reviewers(tmp_path):
    rows = [
        {"item": item, "topic": topic, "positive": True, "authors": authors}
        for item in range(3)
        for topic, authors in (("price", [0]), ("sound", [1, 2, 3]))
    ]
    names, out = ["price", "sound"], Location.of(tmp_path)
    write_interests([pa.Table.from_pylist(rows, TALLIES), TALLIES.empty_table()], 5, names, out)
    interests = Interests(out, names)
    places = interests.places([*names, None])
    thrifty, usual, silent, stranger = (interests.of(user, places) for user in (0, 1, 4, UNKNOWN))
    assert thrifty[0] > usual[1] > 0 == thrifty[2] > thrifty[1]
    assert not silent.any() and not stranger.any()
