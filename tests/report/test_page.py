import re

import pandas as pd
import pyarrow as pa

from prag_ray.report.opening import Census, findings, troubles
from prag_ray.report.page import in_context, render

MARKUP = "<svg onload=alert(1)>"


def test_users_text_stays_text():
    example = dict.fromkeys(("title", "item", "user", "text"), MARKUP)
    example |= {"rating": 4, "polarity": "positive", "kind": "quoted", "support": 1, "reviews": 2}
    example["marked"] = [(MARKUP, in_context(MARKUP * 3, len(MARKUP), 2 * len(MARKUP)))]
    row = dict.fromkeys(("topic", "text"), MARKUP) | {"polarity": "positive"}
    row |= dict.fromkeys(("rank", "reviewers", "opposed", "reviews"), 1)
    row["citations"] = [{"quote": MARKUP, "review_id": MARKUP}]
    points = {"mentions": 1, "left_out": {}, "unprintable": {}}
    page = render(
        name=MARKUP,
        counts={"ingest": {"items": 3000}, "points": points, "topics": {"names": [MARKUP]}},
        metrics={},
        settings={"a": MARKUP},
        findings=[],
        troubles=[MARKUP],
        topics={"positive": [(MARKUP, 2)], "negative": []},
        products=[{"item": f'">{MARKUP}', "title": MARKUP, "rows": [row]}],
        charts={},
        study={},
        comparison=[],
        sessions=[],
        examples=[example],
    )
    assert "The 1 most reviewed of 3,000 products" in page
    assert "<svg" not in page
    assert "<mark>&lt;svg onload=alert(1)&gt;</mark>" in page


def test_a_long_review_is_cut_around_its_citation():
    before, quote, after = in_context("a" * 500 + "Fine &amp; dry." + "b" * 9, 500, 515)
    assert (before, quote, after) == ("… " + "a" * 240, "Fine & dry.", "b" * 9)


def test_the_opening_counts_products_and_not_rows():
    rows = [
        ("a", "positive", "x", 9, 3),
        ("a", "positive", "y", 5, 2),
        ("a", "negative", "z", 2, 1),
    ]
    rows += [
        ("b", "positive", "x", 4, 2),
        ("b", "negative", None, 30, 0),
        ("c", "positive", "x", 6, 1),
    ]
    names = ("item", "polarity", "text", "reviewers", "support")
    table = pa.Table.from_pylist([dict(zip(names, row, strict=True)) for row in rows])
    sessions = {"ranker": {"hr_at_20": 0.5}, "popular": {"hr_at_20": 0.02}}
    metrics = {"sessions": sessions, "recommender": {"model": "ranker", "targets": 1200}}
    said = findings({"ingest": {"items": 4}}, metrics, Census.of([table[:3], table[3:]]))
    figures = [re.findall(r"\d[\d,]*\d%?|\d%?", sentence) for sentence in said]
    assert figures == [["50%", "20", "2%", "20", "1,200"], ["4", "75%", "25%"], ["5", "2"]]


def test_what_went_wrong_with_the_input_is_said():
    counts = {"ingest": {"rejected": {"no text": 1, "no item": 1200}, "warnings": ["odd ids"]}}
    assert troubles(counts | {"events": {"rejected": {}, "dropped": {}}}) == [
        "Of the reviews, 1,201 rows were set aside in rejected/: no item (1,200); no text (1).",
        "In the reviews: odd ids.",
    ]


def test_the_reports_topics_can_be_recounted_from_the_mentions(shop):
    mentions = pd.read_parquet(shop / "mentions").query("topic != 'overall'")
    voices = mentions.merge(pd.read_parquet(shop / "reviews")[["review_id", "user"]])
    counts = voices.drop_duplicates(["item", "topic", "polarity", "user"]).value_counts(
        ["polarity", "topic"]
    )
    bars = r'<span>([^<]*)</span><span><span class="bar (\w+)".*?</span> ([\d,]+)'
    drawn = re.findall(bars, (shop / "report.html").read_text())
    assert all(counts[side, topic] == int(number) for topic, side, number in drawn)
    assert [int(number) for _, side, number in drawn if side == "positive"] == [
        *counts["positive"][:8]
    ]
