"""Decides what is printed: for each pair, the first of its ranked points that is good enough."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from prag_ray.explain.grounding import is_copy
from prag_ray.explain.points import SUPPORTERS, Point
from prag_ray.explain.screen import is_printable
from prag_ray.explain.wordings import Wordings

#: Shares of `max_doubt`. All points are tried at one standard before any is tried at the next.
#: Doubtful complaints are mostly wrong, and cost a shop more than silence does.
STANDARDS = {"positive": (0.03, 0.2, 1.0), "negative": (0.03, 0.2)}


class Shown(NamedTuple):
    point: Point
    text: str


def edit(
    candidates: Sequence[Sequence[Point]], wordings: Wordings, max_doubt: float
) -> list[Shown | None]:
    """Works in rounds, each of which tries one more point for every pair that still has none."""
    shown: list[Shown | None] = [None] * len(candidates)
    queues = {pair: _attempts(points, max_doubt) for pair, points in enumerate(candidates)}
    while attempts := {pair: a for pair, queue in queues.items() if (a := next(queue, None))}:
        results = _try([*attempts.values()], wordings)
        for pair, result in zip(attempts, results, strict=True):
            shown[pair] = result
        queues = {pair: queues[pair] for pair in attempts if shown[pair] is None}
    return _without_names(shown, wordings)


def as_written(candidates: Sequence[Sequence[Point]], wordings: Wordings) -> list[Shown | None]:
    """The paper's way: the reader's answer about the first point, with no filter."""
    firsts = [points[0] for points in candidates if points]
    shown = (
        Shown(p, text or p.evidence[0])
        for p, text in zip(firsts, wordings.texts(firsts), strict=True)
    )
    return [next(shown) if points else None for points in candidates]


def _attempts(points: Sequence[Point], max_doubt: float) -> Iterator[tuple[Point, float]]:
    shares = STANDARDS[points[0].polarity] if points else ()
    return ((point, share * max_doubt) for share in shares for point in points)


def _try(attempts: list[tuple[Point, float]], wordings: Wordings) -> list[Shown | None]:
    """From the cheapest test to the dearest: doubt, names, then wording and its check."""
    points = dict(enumerate(point for point, _ in attempts))
    readable = {i: point for i, point in points.items() if point.readable}
    for i, doubt in zip(readable, wordings.doubts([*readable.values()]), strict=True):
        if doubt > attempts[i][1]:
            del points[i]
    named = wordings.named([(point.shard, point.citations[0]) for point in points.values()])
    points = {i: point for (i, point), name in zip(points.items(), named, strict=True) if not name}

    results: list[Shown | None] = [None] * len(attempts)
    texts = iter(wordings.texts([point for point in points.values() if point.readable]))
    for i, point in points.items():
        lead = point.evidence[0]
        if not point.readable:
            results[i] = Shown(point, lead)
        elif fit := [text for text in (next(texts), lead) if text and is_printable(text)]:
            results[i] = Shown(point, fit[-1] if is_copy(lead, fit[0]) else fit[0])
    return results


def _without_names(shown: list[Shown | None], wordings: Wordings) -> list[Shown | None]:
    """A supporter that names a person still counts, but is not cited."""
    cited = [(s.point.shard, c) for s in shown if s for c in s.point.citations[1 : SUPPORTERS + 1]]
    named = {
        citation for (_, citation), name in zip(cited, wordings.named(cited), strict=True) if name
    }

    def cleared(point: Point) -> Point:
        return replace(
            point, citations=tuple(c for c in point.citations[: SUPPORTERS + 1] if c not in named)
        )

    return [s and Shown(cleared(s.point), s.text) for s in shown]
