"""Decides what is printed: for each pair, the first of its ranked points that is good enough."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress, product
from typing import NamedTuple

from prag_ray.evidence.lexicon import glossed
from prag_ray.evidence.mentions.clauses import has_subject
from prag_ray.evidence.points import SUPPORTERS, Point
from prag_ray.evidence.screen import is_printable
from prag_ray.explain.method import Candidates, Shown
from prag_ray.wording.readers.reader import DECLINE
from prag_ray.wording.wordings import Wordings

FOREIGN = 0.6  # the least quality in another language, where the reader has no say
SIDED_ABROAD = 0.5  # as `SIDED`, for other languages, whose tagger errs more
SINGLE = 10  # words
_JOINED = re.compile(r"[,;:(\"“]|\b(?:and|but|so|or)\b")
REMEMBERED = 65_536  # attempts
SIDED, DISPUTED = -0.5, 1.7  # the least log odds of a point's side, and of a disputed complaint's


class Standard(NamedTuple):
    quality: float  # the least
    doubt: float | None  # the most, as a share of `explain.max_doubt`, or None if it is not asked
    hesitation: float  # the same, of `check.max_hesitation`


#: All agreed points are tried at one standard before any is tried at the next; then the lone ones.
STRICT, USUAL, LAST = Standard(0.5, 0.15, 0.3), Standard(0.4, 0.3, 0.6), Standard(0.25, 1, 1)
#: The reader doubts whatever is as short as "They last a long time", which is what reviewers agree
#: on. So the tagger's word is taken for a plain point, and for a clear one when all else fails.
PLAIN, CLEAR = Standard(0.85, None, 0.4), Standard(0.75, None, 0.8)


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
            if (text := attempt.point.approved or outcomes.get(attempt)) is None:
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

    def is_sided(point: Point) -> bool:
        return wordings.sides([point])[0] >= _least_odds(point)

    def leads(points: Sequence[Point]) -> Iterator[Point]:
        for point, standard in _attempts(points):
            doubted = _is_doubted(standard, wordings.known_doubt(point) or 0, max_doubt)
            fit = not doubted and is_printable(point.quotation, point.language)
            if point.approved or (fit and (point.language == "en" or is_sided(point))):
                yield replace(point, citations=point.citations[:1])

    shown: list[Shown | None] = [None] * len(candidates)
    queues = dict(enumerate(map(leads, candidates)))
    while tried := {pair: p for pair, queue in queues.items() if (p := next(queue, None))}:
        named = wordings.named([(point.shard, point.citations[0]) for point in tried.values()])
        for (pair, point), name in zip(tried.items(), named, strict=True):
            shown[pair] = (
                None
                if name and not point.approved
                else Shown(point, point.approved or point.quotation)
            )
        queues = {pair: queues[pair] for pair in tried if shown[pair] is None}
    return shown


def _attempts(points: Sequence[Point]) -> Iterator[Attempt]:
    """Complaints are spared `LAST`: a wrong one costs a shop more than silence does."""
    if not points:
        return iter(())
    praise = points[0].polarity == "positive"
    standards = [USUAL] if praise and points[0].one_of_many else [STRICT, USUAL]
    turns = [*product((False, True), standards), *product((False, True), [LAST] * praise + [CLEAR])]
    return (
        Attempt(point, standard)
        for lone, usual in turns
        for point in points
        if point.lone == lone and (point.likely or usual != CLEAR)
        if point.language == "en" or point.approved or point.quality >= FOREIGN
        for standard in [PLAIN if _is_plain(point) and usual == standards[0] else usual]
        if point.approved or point.quality >= standard.quality
    )


def _is_plain(point: Point) -> bool:
    return point.plain and point.quality >= PLAIN.quality


def _is_doubted(standard: Standard, doubt: float, max_doubt: float) -> bool:
    return standard.doubt is not None and doubt > standard.doubt * max_doubt


def _screened(attempts: list[Attempt], wordings: Wordings, max_doubt: float) -> set[Attempt]:
    """Those that clearly take their side, and that the reader does not doubt."""
    tagged = [a for a in attempts if _needs_side(a)]
    sides = zip(tagged, wordings.sides([a.point for a in tagged]), strict=True)
    failed = {a for a, odds in sides if odds < _least_odds(a.point)}
    known = [
        a
        for a in attempts
        if a.point.rewordable and a.standard.doubt is not None and a not in failed
    ]
    doubts = zip(known, wordings.doubts([a.point for a in known]), strict=True)
    failed.update(a for a, doubt in doubts if _is_doubted(a.standard, doubt, max_doubt))
    return set(attempts) - failed


def _needs_side(attempt: Attempt) -> bool:
    """The reader's doubt is check enough, but for a disputed complaint. So is undisputed praise."""
    point = attempt.point
    if point.language != "en":
        return True
    if not point.rewordable:
        return False
    undisputed = point.polarity == "positive" and point.reviewers > 1 and not point.opposed
    return (attempt.standard.doubt is None and not undisputed) or _is_disputed(point)


def _least_odds(point: Point) -> float:
    return DISPUTED if _is_disputed(point) else SIDED if point.language == "en" else SIDED_ABROAD


def _is_disputed(point: Point) -> bool:
    """A complaint on a topic that many praise is often praise that was misread."""
    return point.polarity == "negative" and 2 * point.opposed > point.reviewers


def _try(attempts: list[Attempt], wordings: Wordings) -> dict[Attempt, str]:
    """The texts of the attempts that succeed. A claim that reads well is not reworded."""
    named = wordings.named([(a.point.shard, a.point.citations[0]) for a in attempts])
    leads = {a: a.point.evidence[0] for a, name in zip(attempts, named, strict=True) if not name}

    known = [a for a in leads if wordings.can_word(a.point)]
    as_given = {a: lead for a, lead in leads.items() if is_printable(lead, a.point.language)}
    if wordings.server:
        return _remotely(known, as_given, wordings)
    whole = [a for a in known if a.standard.doubt is not None or has_subject(leads[a])]
    plain = _fluent({a: (leads[a], None) for a in whole}, wordings)
    rest = [a for a in known if a not in plain]
    drafts = zip(rest, wordings.drafts([a.point for a in rest]), strict=True)
    worded = _fluent({a: d for a, d in drafts if d.text != leads[a] or a not in whole}, wordings)
    passed = wordings.passed([a.point for a in worded], list(worded.values()))
    worded = dict(compress(worded.items(), passed))
    return {a: lead for a, lead in as_given.items() if not a.point.rewordable} | plain | worded


def _remotely(
    known: list[Attempt], leads: dict[Attempt, str], wordings: Wordings
) -> dict[Attempt, str]:
    """It judges every point. Without an answer, a lead that reads well stands.

    An answer that fails may have obeyed an order, so then only a lead with no room for one does.
    """
    drafts = {
        a: d.text for a, d in zip(known, wordings.drafts([a.point for a in known]), strict=True)
    }
    worded = {a: text for a, text in drafts.items() if is_printable(text, a.point.language)}
    passed = wordings.passed([a.point for a in worded], list(worded.values()))
    kept = {
        a: lead
        for a, lead in leads.items()
        if not drafts.get(a) or (drafts[a] != DECLINE and _is_single(lead, a.point.language))
    }
    return kept | dict(compress(worded.items(), passed))


def _is_single(lead: str, language: str) -> bool:
    return len(lead.split()) <= SINGLE and not _JOINED.search(glossed(lead, language))


def _fluent(
    texts: Mapping[Attempt, tuple[str, float | None]], wordings: Wordings
) -> dict[Attempt, str]:
    """The printable texts over which the reader hardly hesitates.

    Hesitation is a text's surprise as an answer plus its roughness. For a quotation, which comes
    without the first, the two are the same. Garbled texts and fragments score high.
    """
    fit = {a: text for a, (text, _) in texts.items() if is_printable(text, a.point.language)}
    if (most := wordings.max_hesitation) is None:
        return fit
    room = {}
    for attempt in fit:
        limit, surprise = attempt.standard.hesitation * most, texts[attempt][1]
        room[attempt] = limit / 2 if surprise is None else limit - surprise
    fit = {a: text for a, text in fit.items() if room[a] > 0}
    rough = dict[Attempt, float]()
    for begun in (False, True):
        some = [a for a in fit if begun == (a.standard.doubt is None)]
        found = wordings.roughness([a.point for a in some], [fit[a] for a in some], begun)
        rough.update(zip(some, found, strict=True))
    return {a: text for a, text in fit.items() if rough[a] <= room[a]}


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
