"""A review's text from its columns: the body, the pros and the cons, and the headline."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.cells.ids import first_given
from prag_ray.data.cells.rows import Batch, Rows
from prag_ray.data.read.columns import VOCABULARY, named, names_in
from prag_ray.data.storage.tables import blanks, large, matches

LABELS = {"pros": "Pros: ", "cons": "Cons: "}
#: The columns of `reviews/` that follow the usual ones, where the file has them.
EXTRAS = ("headline", *LABELS)
MAX_SUFFIX = 200

_PLACEHOLDER = re.compile(VOCABULARY["placeholders"]["text"])
_NOTHING = VOCABULARY["placeholders"]["nothing"]
#: In RE2, whose classes are only of ASCII.
_UNSAID = _PLACEHOLDER.pattern.replace(r"\s", r"\t-\r\pZ").replace(r"\d", r"\p{Nd}")
_SUFFIX_START = re.compile(
    r"(?<![A-Z\s])[A-Z]|(?:(?<=[.!?…]\s)|(?<=\n))[^\W\d]|[\[(…]|\.{3}|[A-Z]{2}"
)


class Written(NamedTuple):
    """Of a batch. `body` names a review, so that its id does not depend on the parts around it."""

    text: pa.Array
    body: pa.Array
    extras: dict[str, pa.Array]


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

    def of(self, batch: Batch) -> Written:
        return self._written(batch, self._cited)

    def either(self, batch: Batch) -> list[pa.Array]:
        """The texts with their headlines, and without."""
        return [self._written(batch, cited).text for cited in (True, False)]

    def _written(self, batch: Batch, cited: bool) -> Written:
        cells, nothing = batch.cells, pa.repeat(large(""), len(batch.numbers))
        bodies = (_without(cells[name], matches(cells[name], _NOTHING)) for name in self._bodies)
        body = reduce(_lines, bodies, nothing)
        extras = {side: _said(cells[name]) for side, name in self._sides.items()}
        sides = reduce(_lines, (_labelled(side, said) for side, said in extras.items()), nothing)
        headline = nothing
        if self._headline:
            extras["headline"] = cells[self._headline]
            headline = _said(cells[self._headline])
        stands_in = ~blanks(headline) & (not self._as_published)
        said = _said(body, stands_in | ~blanks(sides) | self._is_side)
        opening = _without(headline, ~(cited | (stands_in & blanks(said))))
        echoes = ~blanks(said) & ~blanks(opening)  # some sites make a headline of the first words
        echoes[echoes] = [
            whole.casefold().startswith(start.rstrip(".… ").casefold())
            for whole, start in zip(
                *(c.filter(echoes).to_pylist() for c in (said, opening)), strict=True
            )
        ]
        text = reduce(_lines, (_without(opening, echoes), said, sides))
        return Written(text, first_given([body, sides, text]), extras)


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


def _said(cells: pa.Array, among: np.ndarray | bool = True) -> pa.Array:
    """Without placeholders."""
    if not np.any(among):
        return cells
    return _without(cells, among & matches(cells, f"(?:{_UNSAID})|{_NOTHING}"))


def _without(cells: pa.Array, rows: np.ndarray) -> pa.Array:
    return pc.if_else(rows, large(""), cells) if rows.any() else cells


def _labelled(side: str, cells: pa.Array) -> pa.Array:
    labelled = pc.binary_join_element_wise(large(LABELS[side]), cells, large(""))
    return _without(labelled, blanks(cells))


def _lines(first: pa.Array, second: pa.Array) -> pa.Array:
    """One below the other, where a row has both."""
    if blanks(first).all() or blanks(second).all():
        return second if blanks(first).all() else first
    between = pc.if_else(blanks(first) | blanks(second), large(""), large("\n"))
    return pc.binary_join_element_wise(first, second, between)
