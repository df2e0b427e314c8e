"""Cheap checks that a wording's numbers, names, negation and content come from its citation."""

import re
from difflib import get_close_matches

from prag_ray.evidence.stems import (
    NEGATION,
    has_content,
    plain_words,
    stem,
)

_NUMBER = re.compile(r"\d+(?:[.,/]\d+)*")
_NAME = re.compile(r"(?<=\s)[A-Z][^\W\d_]+")
_SCOPE = 3  # words that a negation reaches over


def is_grounded(premise: str, wording: str) -> bool:
    said, worded = plain_words(premise), plain_words(wording)
    return (
        set(_NUMBER.findall(wording)) <= set(_NUMBER.findall(premise))
        and all(name.lower() in premise.lower() for name in _NAME.findall(wording))
        and _keeps_negation(said, worded)
        and _adds_nothing(said, worded)
    )


def is_copy(premise: str, wording: str) -> bool:
    """The same words and numbers in the same order, whatever the case and punctuation."""
    return re.findall(r"\w+", premise.lower()) == re.findall(r"\w+", wording.lower())


def _adds_nothing(said: list[str], worded: list[str]) -> bool:
    """A long word may differ by a typing slip, but not by a prefix such as "un"."""
    stems = set(map(stem, said))
    return all(
        stem(word) in stems
        or (
            len(word) > 4
            and get_close_matches(word, [w for w in said if w[:2] == word[:2]], 1, 0.85)
        )
        for word in filter(has_content, worded)
    )


def _keeps_negation(said: list[str], worded: list[str]) -> bool:
    """No negation is new, and no word loses the negation that stood before it."""
    if any(map(NEGATION.fullmatch, worded)):
        return any(map(NEGATION.fullmatch, said))
    plain = {
        stem(word)
        for i, word in enumerate(said)
        if not any(map(NEGATION.fullmatch, said[max(0, i - _SCOPE) : i]))
        or said[i - 1] in ("only", "and", "but")
    }
    negated = set(map(stem, said)) - plain
    return not any(stem(word) in negated for word in filter(has_content, worded))
