from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prag_ray.data.reviews.passages import readable, spans

PIECES = [
    "Good",
    "é😀",
    ". ",
    ".",
    "!",
    "\n",
    " ",
    "<br />",
    "- ",
    '"',
    "Mr.",
    "&amp;",
    "1. ",
    "\u2028",
]


@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_spans_are_ordered_trimmed_slices(text):
    found = spans(text)
    assert all(first[1] <= second[0] for first, second in pairwise(found))
    assert all(
        0 <= start < end and text[start:end] == text[start:end].strip() for start, end in found
    )


@pytest.mark.parametrize(
    ("text", "passages"),
    [
        ("Works great.The 6 ft. lead is fine.", ["Works great.", "The 6 ft. lead is fine."]),
        ("😀 Nice. Nice.", ["😀 Nice.", "Nice."]),
        ("Pros:\n+ cheap\n2. loud<br />-5 is cold", ["Pros:", "cheap", "loud", "-5 is cold"]),
        ("... !!", []),
        ('<h2 id=a>Loud</h2><a href="a.b/c. D">Big</a> lid.', ["Loud", "Big</a> lid."]),
        ("Good if a<b and c>d. It is…Read more", ["Good if a<b and c>d.", "It is…"]),
    ],
)
def test_passages(text, passages):
    assert [text[start:end] for start, end in spans(text)] == passages


def test_readable():
    assert readable("**Very** good, not sh** or f**k") == "Very good, not sh** or f**k"
    assert readable("A  <b>12&#34;</b> amp &amp;amp; R&B&copy") == 'A 12" amp & R&B&copy'
