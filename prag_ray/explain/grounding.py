"""Cheap checks that a wording's numbers, names, negation and content come from its citation."""

import re
from difflib import get_close_matches
from functools import lru_cache

import snowballstemmer

from prag_ray.explain.vocabulary import words

#: Words that a wording may add. None of them quantifies, as "all" or "always" would.
_GRAMMAR = frozenset(
    words(
        "a an the this these that those it its it's they them their they're there there's that's "
        "you your you're is are was were be been being has have had do does did can will would "
        "get gets of to in on at for with from by as into about and but or so which who when "
        "while if than one"
    )
)
_NEGATION = re.compile(
    r"not|no|never|without|none|nothing|nor|neither|hardly|barely|zero|cannot|\w+n't"
    r"|(?:do|does|did|is|was|are|were|ca|wo|has|have|had|could|would|should)nt"
)
_IRREGULAR = dict(
    re.findall(
        r"(\w+):(\w+)",
        "made:make kept:keep held:hold took:take gave:give came:come went:go got:get felt:feel "
        "ran:run broke:break fell:fall wore:wear stood:stand sat:sit left:leave lost:lose saw:see "
        "stuck:stick brought:bring blew:blow froze:freeze slid:slide tore:tear bent:bend",
    )
)
_NUMBER = re.compile(r"\d+(?:[.,/]\d+)*")
_NAME = re.compile(r"(?<=\s)[A-Z][^\W\d_]+")
_SCOPE = 3  # words that a negation reaches over


def is_grounded(premise: str, wording: str) -> bool:
    said, worded = _words(premise), _words(wording)
    return (
        set(_NUMBER.findall(wording)) <= set(_NUMBER.findall(premise))
        and all(name.lower() in premise.lower() for name in _NAME.findall(wording))
        and _keeps_negation(said, worded)
        and _adds_nothing(said, worded)
    )


def is_copy(premise: str, wording: str) -> bool:
    """The same words and numbers in the same order, whatever the case and punctuation."""
    return re.findall(r"\w+", premise.lower()) == re.findall(r"\w+", wording.lower())


def content(text: str) -> set[str]:
    """The stems of the text's content words."""
    return {_stem(word) for word in _words(text) if _has_content(word)}


def _words(text: str) -> list[str]:
    return words(text.replace("’", "'"))


def _has_content(word: str) -> bool:
    return word not in _GRAMMAR and not _NEGATION.fullmatch(word)


@lru_cache(maxsize=65536)
def _stem(word: str) -> str:
    return snowballstemmer.stemmer("english").stemWord(_IRREGULAR.get(word, word))


def _adds_nothing(said: list[str], worded: list[str]) -> bool:
    """A long word may differ by a typing slip, but not by a prefix such as "un"."""
    stems = set(map(_stem, said))
    return all(
        _stem(word) in stems
        or (
            len(word) > 4
            and get_close_matches(word, [w for w in said if w[:2] == word[:2]], 1, 0.85)
        )
        for word in filter(_has_content, worded)
    )


def _keeps_negation(said: list[str], worded: list[str]) -> bool:
    """No negation is new, and no word loses the negation that stood before it."""
    if any(map(_NEGATION.fullmatch, worded)):
        return any(map(_NEGATION.fullmatch, said))
    plain = {
        _stem(word)
        for i, word in enumerate(said)
        if not any(map(_NEGATION.fullmatch, said[max(0, i - _SCOPE) : i]))
        or said[i - 1] in ("only", "and", "but")
    }
    negated = set(map(_stem, said)) - plain
    return not any(_stem(word) in negated for word in filter(_has_content, worded))
