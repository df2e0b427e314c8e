from prag_ray.report.page import in_context, render

MARKUP = "<svg onload=alert(1)>"


def test_users_text_stays_text():
    example = dict.fromkeys(("title", "item", "user", "text"), MARKUP)
    example |= {"rating": 4, "polarity": "positive", "kind": "quoted", "support": 1, "reviews": 2}
    example["marked"] = [(MARKUP, in_context(MARKUP * 3, len(MARKUP), 2 * len(MARKUP)))]
    data = dict.fromkeys(("reviews", "items", "users", "train", "valid", "test"), 1) | {
        "scale": [1, 5]
    }
    page = render(
        name=MARKUP,
        counts={"ingest": data},
        metrics={},
        settings={"a": MARKUP},
        charts={},
        comparison=[],
        examples=[example],
    )
    assert "<svg" not in page
    assert "<mark>&lt;svg onload=alert(1)&gt;</mark>" in page


def test_a_long_review_is_cut_around_its_citation():
    before, quote, after = in_context("a" * 500 + "Fine &amp; dry." + "b" * 9, 500, 515)
    assert (before, quote, after) == ("… " + "a" * 240, "Fine & dry.", "b" * 9)
