"""A review's text from its columns: the body, the pros and the cons, and the headline."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow.compute as pc

from prag_ray.data.cells.rows import Rows
from prag_ray.data.read.columns import VOCABULARY, named, names_in

LABELS = {"pros": "Pros: ", "cons": "Cons: "}
#: The columns of `reviews/` that follow the usual ones, where the file has them.
EXTRAS = ("headline", *LABELS)
MAX_SUFFIX = 200

_PLACEHOLDER = re.compile(VOCABULARY["placeholders"]["text"])
_NOTHING = re.compile(VOCABULARY["placeholders"]["nothing"])
_SUFFIX_START = re.compile(
    r"(?<![A-Z\s])[A-Z]|(?:(?<=[.!?…]\s)|(?<=\n))[^\W\d]|[\[(…]|\.{3}|[A-Z]{2}"
)


class Written(NamedTuple):
    """`body` names the review, so that its id does not depend on the parts around it."""

    text: str
    body: str
    extras: dict[str, str | None]


class Texts:
    def __init__(self, rows: Rows, item: str, cite_headlines: bool) -> None:
        found, given = rows.candidates, rows.is_given("text")
        self._bodies = found.get("text", [])[: None if given else 1]
        self._sides: dict[str, str] = {}
        for side in LABELS:
            among = (
                named(self._bodies, names_in("reviews")[side]) if len(self._bodies) > 1 else None
            )
            if among or (
                side in found
                and (rows.is_given(side) or (not given and _has_words(rows, found[side][0])))
            ):
                self._sides[side] = among or found[side][0]
        self._bodies = [name for name in self._bodies if name not in self._sides.values()]
        self._is_side = bool(
            named(self._bodies, [n for s in LABELS for n in names_in("reviews")[s]])
        )
        filled = (name for name in found.get("headline", []) if len(rows.sample(name)))
        headlines = (name for name in filled if not follows_item(rows, name, item))
        self._headline = (
            found["headline"][0] if rows.is_given("headline") else next(headlines, None)
        )
        self._as_published, self._cited = rows.layout.get("as_published"), cite_headlines

    @property
    def columns(self) -> dict[str, list[str]]:
        parts = {"headline": self._headline} | self._sides
        every = {"text": self._bodies} | {role: [name] for role, name in parts.items() if name}
        return {role: names for role, names in every.items() if names}

    def of(self, cells: Mapping[str, str]) -> Written:
        return self._written(cells, self._cited)

    def either(self, cells: Mapping[str, str]) -> list[str]:
        """The text with its headline, and without."""
        return [self._written(cells, cited).text for cited in (True, False)]

    def _written(self, cells: Mapping[str, str], cited: bool) -> Written:
        bodies = (cells[name] for name in self._bodies)
        body = "\n".join(cell for cell in bodies if cell and not _NOTHING.fullmatch(cell))
        extras = {side: _said(cells[name]) for side, name in self._sides.items()}
        sides = [LABELS[side] + text for side, text in extras.items() if text]
        headline = None
        if self._headline:
            extras["headline"] = cells[self._headline] or None
            headline = _said(cells[self._headline])
        stands_in = headline and not self._as_published
        said = _said(body) if stands_in or sides or self._is_side else body
        opening = headline if cited or (stands_in and not said) else None
        if said and opening and said.casefold().startswith(opening.rstrip(".… ").casefold()):
            opening = None  # some sites make a headline of a review's first words
        text = "\n".join(filter(None, (opening, said, *sides)))
        return Written(text, body or "\n".join(sides) or text, extras)


def parts(review: Mapping[str, Any]) -> list[tuple[int, int, int]]:
    """`start, end, side` within the text of a row of `reviews/`. Pros are 1, and cons −1."""
    found, end = [], len(review["text"])
    for name, side in (("cons", -1), ("pros", 1)):
        if review.get(name):
            found.append((start := end - len(review[name]), end, side))
            end = max(0, start - len(LABELS[name]) - 1)
    return [(0, end, 0), *reversed(found)]


def follows_item(rows: Rows, name: str, item: str) -> bool:
    """Whether the column describes the item and not the review, as a book's author does."""
    values = defaultdict[str, list[str]](list)
    for key, value in zip(rows.top(item).to_pylist(), rows.top(name).to_pylist(), strict=True):
        values[key] += [value] * bool(key and value and not _PLACEHOLDER.fullmatch(value))
    same = [len(set(of_item)) == 1 for of_item in values.values() if len(of_item) > 1]
    return sum(same) > 0.9 * len(same)


def shared_suffix(reviews: Mapping[str, str]) -> str | None:
    """What a scraper has added to most of these texts, which are given with their items.

    Reviewers may well end on the same sentence, so one that looks like theirs needs many.
    """
    texts, suffix = list(reviews), ""
    holders: Sequence[str] = texts
    while len(suffix) < MAX_SUFFIX:
        longer = Counter(t[-len(suffix) - 1 :] for t in holders if len(t) > len(suffix) + 1)
        [(grown, count)] = longer.most_common(1) or [("", 0)]
        if count < max(3, len(texts) / 2, 0.9 * len(holders) * (len(suffix) >= 4)):
            break
        suffix, holders = grown, [text for text in holders if text.endswith(grown)]
    starts = Counter(
        found.start() - len(text)
        for text in holders
        for found in _SUFFIX_START.finditer(text, len(text) - len(suffix))
    )
    if not (common := [start for start, count in starts.items() if count > len(holders) / 2]):
        return None
    suffix = suffix[min(common) :]
    glued = sum(not text[-len(suffix) - 1].isspace() for text in holders) > len(holders) / 2
    odd = glued or suffix.isupper() or not suffix[0].isalpha()
    many = len(holders) >= 50 and len({reviews[text] for text in holders}) >= 5
    return suffix if (odd or many) and sum(map(str.isalpha, suffix)) >= 4 else None


def _has_words(rows: Rows, name: str) -> bool:
    """A column named `liked` may as well hold votes."""
    votes = pc.match_substring_regex(rows.sample(name), r"(?i)^([^\pL]*|true|false|yes|no|[tfyn])$")
    return votes.true_count < 0.9 * len(votes)


def _said(cell: str) -> str | None:
    return None if _PLACEHOLDER.fullmatch(cell) or _NOTHING.fullmatch(cell) else cell
