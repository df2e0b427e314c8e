"""Cheap checks that a wording's numbers, names, negation, hedges and content are its citation's."""

import re
from difflib import get_close_matches

from prag_ray.evidence.lexicon import glossed, lexicons
from prag_ray.evidence.stems import (
    NEGATION,
    content,
    has_content,
    plain_words,
    stem,
)

_NUMBER = re.compile(
    r"(?:(?<![\w%°.-])[-+](?=[$€£]?\.?\d)[$€£]?)?(?:(?<![\w.])\.)?\d+(?:[.,/]\d+)*"
)
_MINUS = re.compile(r"[−–]|\b(?:minus|negative) (?=\d)", re.I)
_HEDGE = re.compile(
    r"\b(?:seem(?:s|ed|ingly)?|appear(?:s|ed)? to|apparently|supposedly|supposed to|allegedly"
    r"|probably|possibly|perhaps|maybe|might|may|should|hopefully|likely|tends? to|sometimes"
    r"|occasionally|usually|mostly|almost|nearly|(?:looks?|looked) like)\b",
    re.I,
)
_NAME = re.compile(r"(?<=\s)[A-Z][^\W\d_]+")
_SCOPE = 3  # words that a negation or a hedge reaches over


def is_grounded(premise: str, wording: str, language: str = "en") -> bool:
    if language in lexicons():  # a negation may follow what it denies, so each must stay
        premise, wording = glossed(premise, language), glossed(wording, language)
        if plain_words(premise).count("not") != plain_words(wording).count("not"):
            return False
    said, worded = plain_words(premise), plain_words(wording)
    return (
        _numbers(wording) <= _numbers(premise)
        and all(name.lower() in premise.lower() for name in _NAME.findall(wording))
        and _keeps_negation(said, worded)
        and _keeps_hedges(premise, wording)
        and _adds_nothing(said, worded)
    )


def is_copy(premise: str, wording: str) -> bool:
    """The same words and numbers in the same order, whatever the case and punctuation."""
    same = re.findall(r"\w+", premise.lower()) == re.findall(r"\w+", wording.lower())
    return same and _numbers(premise) == _numbers(wording)


def _numbers(text: str) -> set[str]:
    """With their signs."""
    return {number.lstrip("+") for number in _NUMBER.findall(_MINUS.sub("-", text))}


def _keeps_hedges(premise: str, wording: str) -> bool:
    """A hedge may go only with the words that it softened."""
    worded = content(wording)
    for hedge in _HEDGE.finditer(premise):
        if not content(hedge[0]) <= worded:
            after = re.split(r"[,;.]|\b(?:and|but)\b", premise[hedge.end() :])[0]
            softened = [stem(word) for word in plain_words(after) if has_content(word)][:_SCOPE]
            if 2 * len(worded.intersection(softened)) >= len(softened) > 0:
                return False
    return True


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
