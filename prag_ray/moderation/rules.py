"""What the decisions allow."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from prag_ray.data.storage.hashes import digest
from prag_ray.evidence.citation import Citation
from prag_ray.evidence.points import Point
from prag_ray.evidence.stems import stem
from prag_ray.moderation.decision import Decision, item_mark, mark, plain
from prag_ray.retrieve.vocabulary import words

DISTINCT = 5  # words from which a part of a hidden quotation is the same in any review


class Banned:
    """Phrases match whole words in any English form. One that ends in `*` matches any ending."""

    def __init__(self, phrases: Sequence[str]) -> None:
        self.phrases = phrases
        self._whole = _any_of(_stems(p) for p in phrases if not p.endswith("*"))
        self._begun = _any_of(plain(p).rstrip() for p in phrases if p.endswith("*"))

    def __contains__(self, text: str) -> bool:
        return bool(
            self.phrases and (self._whole.search(_stems(text)) or self._begun.search(plain(text)))
        )


class ItemRules:
    """`record` has, for the mark of each quotation, the decisions on it that still bear."""

    def __init__(
        self, record: dict[str, list[Decision]], banned: Banned, approved_only: bool
    ) -> None:
        self.banned, self.approved_only = banned, approved_only
        self.decisions = {quote: own[-1] for quote, own in record.items()}
        self._hidden = [d for own in record.values() if own[-1].decision == "hide" for d in own]
        self._approved = {m: d for m, d in self.decisions.items() if d.decision != "hide"}
        self._by_text = {d.marks[2]: d for d in self._approved.values()}
        self._marks = {m for d in self._hidden for m in d.marks[1:]}
        self._replaced = {m for m, d in self._by_text.items() if d.decision == "edit"}

    def keeps(self, quote: str) -> bool:
        """Whether it must go on leading a point, as a text that rests on it has been approved."""
        return mark(quote) in self._approved

    def approval(self, lead: Citation, claim: str, polarity: str) -> Decision | None:
        """That of the point's quotation, or of the same sentence, if nothing overrules it."""
        found = self._approved.get(mark(lead.quote)) or self._by_text.get(mark(claim))
        if not found or found.polarity != polarity or found.shown in self.banned:
            return None
        if not self._marks.isdisjoint(map(mark, (lead.quote, found.shown))):
            return None
        return None if lead.quote in self.banned else found

    def admits(self, lead: Citation, claim: str, polarity: str) -> bool:
        """Whether the point may have any text."""
        if self.approval(lead, claim, polarity):
            return True
        return not (self.approved_only or self.bars(lead) or self.forbids(claim))

    def forbids(self, text: str) -> bool:
        """For a text that nobody has approved."""
        return mark(text) in self._marks or mark(text) in self._replaced or text in self.banned

    def cited(self, citations: Sequence[Citation]) -> tuple[Citation, ...]:
        """The lead, with those of its supporters that may be quoted."""
        others = () if self.approved_only else citations[1:]
        return (citations[0], *(other for other in others if not self.bars(other)))

    def ruled(self, point: Point) -> Point | None:
        asked = point.citations[0], point.evidence[0], point.polarity
        if not self.admits(*asked):
            return None
        point = replace(point, citations=self.cited(point.citations))
        if point.topic and point.topic in self.banned:
            point = replace(point, topic=None, reviewers=point.support, opposed=0)
        if not (found := self.approval(*asked)):
            return point
        kept = tuple(word for word in point.keywords if word in words(found.shown))
        return replace(point, approved=found.shown, edited=bool(found.new_text), keywords=kept)

    def bars(self, citation: Citation) -> bool:
        """A rerun may cut the review elsewhere, so a part or the whole of a hidden one is too."""
        if mark(citation.quote) in self._marks or citation.quote in self.banned:
            return True
        for hidden in (decision for decision in self._hidden if decision.quote):
            part, whole = sorted(map(plain, (citation.quote, hidden.quote)), key=len)
            same = hidden.review_id == citation.review_id or len(part.split()) >= DISTINCT
            if same and part in whole:
                return True
        return False


class Rules:
    """Later decisions replace earlier ones. `approved_only` overrules the recorded one."""

    def __init__(self, record: Sequence[Decision], approved_only: bool | None = None) -> None:
        latest = {decision.decision: decision.text for decision in record}
        self.banned = Banned(latest.get("ban", "").splitlines())
        recorded = latest.get("approved_only") == "true"
        self.approved_only = recorded if approved_only is None else approved_only
        self._items = defaultdict[str, dict[str, list[Decision]]](dict)
        for decision in (decision for decision in record if decision.id):
            item, quote, _ = decision.marks
            earlier = self._items[item].pop(quote, [])
            if decision.decision != "clear":  # a hide also covers the texts that it has had
                self._items[item][quote] = [*earlier * (decision.decision == "hide"), decision]
        own = (own for item in self._items.values() for own in item.values())
        said = sorted({(d.id, d.new_text, same[-1].decision) for same in own for d in same})
        effect = said, self.banned.phrases, self.approved_only
        #: Changes when their effect can.
        self.version = digest(effect) if any(effect) else None
        self.of = lru_cache(maxsize=4096)(self._of)

    def standing(self, item: str, quote: str) -> Decision | None:
        """By their marks."""
        own = self._items.get(item, {}).get(quote)
        return own[-1] if own else None

    def _of(self, item: str) -> ItemRules | None:
        """None where there is nothing to heed."""
        decisions = self._items.get(item_mark(item), {}) if self._items else {}
        if decisions or self.banned.phrases or self.approved_only:
            return ItemRules(decisions, self.banned, self.approved_only)
        return None


@lru_cache(maxsize=65536)
def _stems(text: str) -> str:
    return f" {' '.join(map(stem, plain(text).split()))} "


def _any_of(phrases: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, phrases)) or "(?!)")
