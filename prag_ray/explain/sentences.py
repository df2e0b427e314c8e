"""Every sentence that an item can be shown with, as rows of the editor's sheet."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from prag_ray.data.reviews.passages import readable
from prag_ray.evidence.points import Point, Pool
from prag_ray.explain.by_points import is_plain, point_of
from prag_ray.explain.editor import edit, quote
from prag_ray.explain.method import Candidates, Shown
from prag_ray.moderation.decision import mark, sentence_id
from prag_ray.moderation.rules import ItemRules
from prag_ray.retrieve.vocabulary import Vocabulary
from prag_ray.wording.wordings import Unworded, Wordings

_FIELDS = ("polarity", "topic", "support", "reviewers", "opposed", "language")


def sentences(
    pool: Pool, vocabulary: Vocabulary, wordings: Wordings, max_doubt: float, stored_only: bool
) -> list[tuple[Point, list[Shown]]]:
    """Each point with its wordings and its quotation, from the one with most reviewers."""
    points = [point_of(pool, number, vocabulary) for number in range(len(pool.claims))]
    asked = [(n, [form]) for n, point in enumerate(points) for form in _forms(point, pool, n)]
    candidates = [forms for _, forms in asked]
    found: list[dict[str, Shown]] = [{} for _ in points]
    # A service quotes a point whose doubt it does not know yet.
    for show, most in ((_worded, max_doubt), (quote, math.inf)):
        # A wording of an earlier release may lack a check that is made today.
        due = [n for n, [p] in enumerate(candidates) if not stored_only or wordings.is_drafted(p)]
        shown: list[Shown | None] = [None] * len(asked)
        for place, one in zip(due, show([candidates[n] for n in due], wordings, most), strict=True):
            shown[place] = one
        for place in set(range(len(asked))).difference(due):
            with suppress(Unworded):
                [shown[place]] = show([candidates[place]], wordings.from_memory(), most)
        for (number, _), one in zip(asked, shown, strict=True):
            if one:
                found[number].setdefault(one.text, one)
    pairs = [(point, list(texts.values())) for point, texts in zip(points, found, strict=True)]
    return sorted(
        pairs, key=lambda p: (p[0].polarity == "negative", -p[0].reviewers, -p[0].support)
    )


def sheet_rows(
    item: str, point: Point, texts: Sequence[Shown], rules: ItemRules | None
) -> Iterator[dict[str, Any]]:
    """A sentence that has been decided on is listed too, so that the decision can be changed."""
    lead, ruled = point.citations[0], rules.ruled(point) if rules else point
    decision = rules.decisions.get(mark(lead.quote)) if rules else None
    if ruled and ruled.approved:
        texts = [Shown(ruled, ruled.approved)]
    elif decision and decision.shown and not texts:
        texts = [Shown(point, decision.shown)]
    others = dict.fromkeys(readable(citation.quote) for citation in point.citations[1:])
    for shown in texts:
        yield {name: getattr(point, name) for name in _FIELDS} | {
            "item": item,
            "text": shown.text,
            "status": _status(shown, rules) if rules else None,
            "decided": decision and f"{decision.time:%Y-%m-%d %H:%M} UTC",
            "kind": shown.kind,
            "citation": point.quotation,
            "also_cited": " | ".join(others) or None,
            "review_id": lead.review_id,
            "keywords": ", ".join(point.keywords),
            "id": sentence_id(item, lead.quote, shown.text),
        }


def hidden_rows(pool: Pool, rules: ItemRules) -> Iterator[dict[str, Any]]:
    """What was hidden and no longer leads a point. It still hides its parts, until cleared."""
    leads = {mark(cited[0].quote) for cited in pool.citations}
    for key, decision in rules.decisions.items():
        if decision.decision == "hide" and decision.quote and key not in leads:
            yield {
                name: getattr(decision, name) for name in ("item", "text", "review_id", "id")
            } | {
                "status": "hidden",
                "citation": readable(decision.quote),
            }


def _status(shown: Shown, rules: ItemRules) -> str | None:
    point = shown.point
    if point.approved:
        return "edited" if point.edited else "approved"
    if shown.text in rules.banned or point.quotation in rules.banned:
        return "banned"
    return "hidden" if rules.forbids(shown.text) or rules.bars(point.citations[0]) else None


def _worded(candidates: Candidates, wordings: Wordings, max_doubt: float) -> list[Shown | None]:
    return edit(candidates, wordings, max_doubt, {})


def _forms(point: Point, pool: Pool, number: int) -> list[Point]:
    """As it stands, in a summary, and without a user who makes it or who disputes it."""
    summarised = point.plain or (point.likely and is_plain(pool, number))
    forms = [replace(point, plain=plain) for plain in (point.plain, summarised, False)]
    fewer = [replace(form, opposed=max(0, form.opposed - 1)) for form in forms]
    return list(dict.fromkeys(forms + fewer))
