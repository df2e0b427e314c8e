"""Where a sentence that is not English is cut, and the claim that a clause makes."""

import re
from functools import cache

from prag_ray.data.reviews.passages import readable
from prag_ray.evidence.lexicon import lexicons

_BREAK = r"\s*(?:;(?=\s)|\.{3,}|…|\s-+\s|[–—])\s*"
#: Tells a German article from a relative pronoun.
_NOUN = re.compile(r"\w+ (?:(?!d(?:e[nmr]|ie|as) |k?ein|viel)\w+ )?[A-ZÄÖÜ][\w-]+ \w+ \w")
SHORT = range(2, 5)  # words of a phrase such as "buen servicio"


@cache
def seams(language: str) -> re.Pattern[str]:
    """Where a sentence may be cut, in a language that has a lexicon."""
    turn, both = (lexicons()[language].pattern(name) for name in ("turns", "and"))
    return re.compile(
        rf"(?P<hard>{_BREAK}|[,\s]+{turn}[,\s]+)|,\s*(?:{both}\s+)?(?!\d)|\s+{both}\s+", re.I
    )


def claim(quote: str, language: str) -> str:
    """The clause as a sentence, without the words that tie it to its neighbours."""
    text = readable(quote)
    if not (lexicon := lexicons().get(language)):
        return text
    text = re.sub(rf"^(?:{lexicon.pattern('openers')}[,\s]+)+(?=\w)", "", text, flags=re.I)
    text = re.sub(rf"(?<=\w) {lexicon.pattern('particles')}(?= \w)", "", text)
    text = re.sub(r"[\s,;:]+$|(?<=[.!])[.!]+$", "", text)
    return text[:1].upper() + text[1:] + ("" if re.search(r"[.!?][\"”»')]?$", text) else ".")


def parts(language: str, seam: re.Match[str], left: str, rest: str) -> bool:
    lexicon, right = lexicons()[language], seams(language).split(rest, maxsplit=1)[0]
    before, after = len(left.split()), len(right.split())
    if seam["hard"]:
        # In "Die Rezepte sind aber lecker" and "Le service est cependant lent", it is no turn.
        particle = lexicon.has("particles", seam[0]) or seam[0].strip().lower() == "aber"
        within = particle and seam[0].count(",") != 1
        limited = lexicon.has("idioms", left) or lexicon.opens(right, "limits")
        return min(before, after) >= 2 and not (within or limited)
    if lexicon.has("governs", left):
        return False
    if lexicon.opens(right, "inverted"):
        return "," in seam[0] and min(before, after) >= 2
    if lexicon.opens(right, "the"):
        subject = language != "de" or bool(_NOUN.match(right))
        # Not "le service" in "le service, la cuisine et le cadre sont parfaits".
        whole = before > 2 or (before == 2 and not lexicon.opens(left, "the"))
        return subject and whole and after >= 3 and ("," in seam[0] or lexicon.has("is", left))
    phrases = before in SHORT and after in SHORT and not lexicon.has("is", f"{left} {right}")
    return phrases and not any(
        lexicon.opens(part, "grammar", "leaning", "very", "not") for part in (left, right)
    )
