"""Decides what is printed: for each pair, the first of its ranked points that is good enough."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from prag_ray.evidence.points import SUPPORTERS, Point
from prag_ray.evidence.screen import is_printable
from prag_ray.explain.method import Candidates, Shown
from prag_ray.wording.grounding import is_copy
from prag_ray.wording.wordings import Wordings

REMEMBERED = 65_536  # attempts


class Standard(NamedTuple):
    quality: float  # the least
    doubt: float  # the most, as a share of `explain.max_doubt`
    hesitation: float  # the same, of `check.max_hesitation`


#: All points are tried at one standard before any is tried at the next.
STRICT, USUAL, LAST = Standard(0.5, 0.15, 0.3), Standard(0.4, 0.3, 0.6), Standard(0.25, 1, 1)


class Attempt(NamedTuple):
    point: Point
    standard: Standard


def edit(
    candidates: Candidates,
    wordings: Wordings,
    max_doubt: float,
    outcomes: dict[Attempt, str],
) -> list[Shown | None]:
    """Works in rounds, each of which words one new point for every pair that still has none.

    A round first passes over all doubted points, as a batch of one costs the reader nearly as
    much as a batch of ten.

    `outcomes` remembers the text of each attempt, which is empty if it failed.
    """
    if len(outcomes) > REMEMBERED:
        outcomes.clear()
    shown: list[Shown | None] = [None] * len(candidates)
    queues = dict(enumerate(map(_attempts, candidates)))

    def next_new(pair: int) -> Attempt | None:
        for attempt in queues[pair]:
            if (text := outcomes.get(attempt)) is None:
                return attempt
            if text:
                shown[pair] = Shown(attempt.point, text)
                break
        return None

    def promising(pairs: list[int]) -> dict[int, Attempt]:
        found: dict[int, Attempt] = {}
        while attempts := {pair: a for pair in pairs if (a := next_new(pair))}:
            passed = _screened(list(dict.fromkeys(attempts.values())), wordings, max_doubt)
            found |= {pair: a for pair, a in attempts.items() if a in passed}
            outcomes.update({a: "" for a in attempts.values() if a not in passed})
            pairs = [pair for pair in attempts if pair not in found]
        return found

    waiting = list(queues)
    while attempts := promising(waiting):
        texts = _try(list(dict.fromkeys(attempts.values())), wordings)
        for pair, attempt in attempts.items():
            outcomes[attempt] = texts.get(attempt, "")
            if attempt in texts:
                shown[pair] = Shown(attempt.point, texts[attempt])
        waiting = [pair for pair in attempts if shown[pair] is None]
    return _without_names(shown, wordings)


def quote(candidates: Candidates, wordings: Wordings, max_doubt: float) -> list[Shown | None]:
    """Without the reader: the first lead that reads well as it stands and names nobody."""

    def leads(points: Sequence[Point]) -> Iterator[Point]:
        for point, standard in _attempts(points):
            doubted = (wordings.known_doubt(point) or 0) > standard.doubt * max_doubt
            if not doubted and (is_printable(point.evidence[0]) or not point.rewordable):
                yield replace(point, citations=point.citations[:1])

    shown: list[Shown | None] = [None] * len(candidates)
    queues = dict(enumerate(map(leads, candidates)))
    while tried := {pair: p for pair, queue in queues.items() if (p := next(queue, None))}:
        named = wordings.named([(point.shard, point.citations[0]) for point in tried.values()])
        for (pair, point), name in zip(tried.items(), named, strict=True):
            shown[pair] = None if name else Shown(point, point.evidence[0])
        queues = {pair: queues[pair] for pair in tried if shown[pair] is None}
    return shown


def _attempts(points: Sequence[Point]) -> Iterator[Attempt]:
    """Complaints are spared `LAST`: a wrong one costs a shop more than silence does."""
    standards = [STRICT, USUAL]
    if points and points[0].polarity == "positive":
        standards = [USUAL, LAST] if points[0].one_of_many else [STRICT, USUAL, LAST]
    return (Attempt(p, s) for s in standards for p in points if p.quality >= s.quality)


def _screened(attempts: list[Attempt], wordings: Wordings, max_doubt: float) -> set[Attempt]:
    """Those that the reader does not doubt."""
    known = [a for a in attempts if a.point.rewordable]
    doubts = zip(known, wordings.doubts([a.point for a in known]), strict=True)
    return set(attempts) - {a for a, doubt in doubts if doubt > a.standard.doubt * max_doubt}


def _try(attempts: list[Attempt], wordings: Wordings) -> dict[Attempt, str]:
    """The texts of the attempts that succeed. Each test sees only what passed the cheaper ones."""
    named = wordings.named([(a.point.shard, a.point.citations[0]) for a in attempts])
    leads = {a: a.point.evidence[0] for a, name in zip(attempts, named, strict=True) if not name}

    known = [a for a in leads if a.point.rewordable]
    drafts = dict(zip(known, wordings.drafts([a.point for a in known]), strict=True))
    changed = {
        a: draft
        for a, draft in drafts.items()
        if not (is_copy(leads[a], draft.text) and is_printable(leads[a]))
    }
    worded = _fluent(changed, wordings)
    passed = wordings.passed([a.point for a in worded], list(worded.values()))
    worded = dict(compress(worded.items(), passed))
    quoted = _fluent({a: (leads[a], None) for a in known if a not in worded}, wordings)
    return {a: lead for a, lead in leads.items() if not a.point.rewordable} | worded | quoted


def _fluent(
    texts: Mapping[Attempt, tuple[str, float | None]], wordings: Wordings
) -> dict[Attempt, str]:
    """The printable texts over which the reader hardly hesitates.

    Hesitation is a text's surprise as an answer plus its roughness. For a quotation, which comes
    without the first, the two are the same. Garbled texts and fragments score high.
    """
    fit = {a: text for a, (text, _) in texts.items() if is_printable(text)}
    if (most := wordings.max_hesitation) is None:
        return fit
    room = {}
    for attempt in fit:
        limit, surprise = attempt.standard.hesitation * most, texts[attempt][1]
        room[attempt] = limit / 2 if surprise is None else limit - surprise
    fit = {a: text for a, text in fit.items() if room[a] > 0}
    roughness = wordings.roughness([a.point for a in fit], list(fit.values()))
    return {a: fit[a] for a, rough in zip(fit, roughness, strict=True) if rough <= room[a]}


def _without_names(shown: list[Shown | None], wordings: Wordings) -> list[Shown | None]:
    """A supporter that names a person still counts, but is not cited."""
    cited = [(s.point.shard, c) for s in shown if s for c in s.point.citations[1 : SUPPORTERS + 1]]
    named = {
        citation for (_, citation), name in zip(cited, wordings.named(cited), strict=True) if name
    }

    def cleared(point: Point) -> Point:
        kept = tuple(c for c in point.citations[: SUPPORTERS + 1] if c not in named)
        return point if len(kept) == len(point.citations) else replace(point, citations=kept)

    return [s and Shown(cleared(s.point), s.text) for s in shown]
