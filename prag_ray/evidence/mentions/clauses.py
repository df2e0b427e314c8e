"""Cuts a sentence where a second verdict can begin, and makes a claim of a clause."""

import re

from prag_ray.data.reviews.passages import readable, without_seams
from prag_ray.evidence.lexicon import has_rules
from prag_ray.evidence.mentions import foreign

_VERB = (
    r"(?:(?:is|are|was|were|has|have|had|does|do|did|could|would|should)(?:n['’]?t)?|can(?:['’]?t)?"
    r"|will|won['’]t|(?:feel|look|sound|work|seem|taste|smell|hold|stay|last|cost)(?:s|ed)"
    r"|comes|came|gets|got|makes|made|keeps|kept|takes|took|fits|felt|runs|broke|needs|lacks)"
)
_PRONOUN = r"(?:i|we|you|it|its|they|there|he|she)(?:['’]\w+)?"
_HAS_VERB = re.compile(rf"\b(?:{_VERB}|(?:i|we|you|they)\s+\w+|\w+['’](?:s|re|m|ve))\b", re.I)
_CLAUSE = re.compile(
    rf"{_PRONOUN}\s+\w+\s+\w|(?:it|they|that)['’]\w+\s+\w"
    rf"|(?!{_VERB}\b|(?:which|who|that|as|so|if|when|where|what|since|because|with|like|or)\b)"
    rf"(?:(?!(?:that|which|who|when|if|it|they|you|i|we)\b)[\w'’-]+\s+){{1,4}}{_VERB}\s+\w",
    re.I,
)
_SENTENCE = re.compile(
    rf"(?:it|they|there|you)(?:['’]\w+)?\s|(?:the|this|these)\s(?:[\w'’-]+\s){{0,4}}?{_VERB}\s"
    r"|(?:[\w-]+\s){1,2}(?:is|are|was|were)\s",
    re.I,
)
_SEAM = re.compile(
    r"(?P<hard>\s*(?:;(?=\s)|\.{3,}|…|\s-+\s|--+|[–—])\s*(?:(?:and|but)\s+)?"
    r"|[,\s]+(?:but|although|even though|whereas|except that)[,\s]+|,\s*(?:and )?yet\s+)"
    r"|(?P<turn>[,\s]+(?:however|though|while|yet)[,\s]+)"
    r"|,\s*(?:(?:and|plus)\s+)?(?!\d)|\s+(?:and|&|plus)\s+",
    re.I,
)
#: A "but" that is no turn, or that limits what came before it.
_IDIOM = re.compile(
    r"\b(?:(?:no|any|every)thing|all|help|choice|last)$|\bnot (?:only|just)\b", re.I
)
_LIMIT = re.compile(r"only\b|not (?:for|if|when|on|with|in)\b", re.I)
_CONCEDES = re.compile(r"(?:although|though|even though|while|whilst|despite)\b", re.I)
#: What follows these is supposed or reported, so it does not stand alone.
_GOVERNS = re.compile(
    r"\b(?:if|unless|when|thought|expect\w*|hop(?:e|ed|ing)|wish|afraid|worried|heard|sa(?:y|ys|id))\b"
    r"|^(?:once|after|before|until|since|because|as)\b",
    re.I,
)
_CONNECTIVE = re.compile(
    r"(?:(?:also|and|but|plus|however|although|(?:even )?though|anyway|additionally|furthermore"
    r"|moreover|finally|lastly|firstly|secondly|in addition|on the other hand|that said|overall"
    r"|(?:un)?fortunately|sadly|honestly|of course|yes|all in all|to be (?:honest|fair)|for me"
    r"|in my (?:opinion|experience)|imh?o)[,\s]+(?!(?:a|an|has|have|is|very)\s)"
    r"|(?:pros?|cons?):\s*)+",
    re.I,
)
_FRAME = re.compile(
    r"(?:(?:i|we) (?:really |also |do )?(?:(?:like|love|find|found|noticed|was pleased to see) that"
    r"|(?:think|feel|(?:have to|must) say)(?: that)?(?= (?:the|it|this|these|they)\b))"
    r"|(?:my|the) (?:one|only|main|biggest|best|worst|favou?rite) \w+ (?:is|was) that),? ",
    re.I,
)


def clauses(sentence: str, language: str = "en") -> list[tuple[int, int]]:
    """The `start, end` of each, without the words that join them."""
    english = language == "en"
    if not has_rules(language):
        return [(0, len(sentence))]
    masked = re.sub(
        r"&#?\w+;|\([^()]*\)", lambda found: "x" * len(found[0]), without_seams(sentence)
    )
    spans, start = [], 0
    for seam in (_SEAM if english else foreign.seams(language)).finditer(masked):
        left, right = masked[start : seam.start()], masked[seam.end() :]
        if _parts(seam, left, right) if english else foreign.parts(language, seam, left, right):
            spans.append((start, seam.start()))
            start = seam.end()
    return [*spans, (start, len(sentence))]


def claim(quote: str, language: str = "en") -> str:
    """The clause as a sentence, without an opening such as "Also," or "I think that"."""
    if language != "en":
        return foreign.claim(quote, language)
    text = readable(quote)
    for opening in (_CONNECTIVE, _FRAME):
        if (found := opening.match(text)) and _has_word(text[found.end() :]):
            text = text[found.end() :]
    text = re.sub(r"[\s,;:]+$|(?<=[.!])[.!]+$|,? (?:though|too|as well)(?=[.!]*$)", "", text)
    first = text[:1] if text[1:2].isupper() else text[:1].upper()  # "iPad" stays
    return first + text[1:] + ("" if re.search(r"[.!?][\"”')]?$", text) else ".")


def has_subject(claim: str) -> bool:
    """Whether it plainly opens as a sentence does, and not as "Great price" or "Feels cheap"."""
    return bool(_SENTENCE.match(claim))


def _parts(seam: re.Match[str], left: str, right: str) -> bool:
    if not (_has_word(left) and _has_word(right)):
        return False
    if seam["hard"]:
        if "but" in seam[0].lower():
            return not (_IDIOM.search(left) or _LIMIT.match(right))
        return min(len(left.split()), len(right.split())) >= 2
    if _CONCEDES.match(left) and "," in seam[0]:
        return True
    if _GOVERNS.search(left):
        return False
    if _CLAUSE.match(right):
        return bool(_HAS_VERB.search(left)) or ("," in seam[0] and _is_phrase(left))
    following = _SEAM.split(right, maxsplit=1)[0]
    return not seam["turn"] and _is_phrase(left) and _is_phrase(following)


def _is_phrase(text: str) -> bool:
    """Such as "rude staff"."""
    opens = re.match(r"(?:the|my|our|in|on|at|for|as|of|to|with|from)\b", text, re.I)
    unfinished = re.search(r"\b(?:an?|the) \w+$", text, re.I)  # as in "a warm, full tone"
    return 2 <= len(text.split()) <= 4 and not (opens or unfinished or _HAS_VERB.search(text))


def _has_word(text: str) -> bool:
    return bool(re.search(r"[^\W\d_]{2}", text))
