"""Rules on the surface of an English sentence: what is never shown, and what needs rewording."""

import re
from functools import lru_cache

MIN_WORDS, MAX_WORDS = 4, 36

_CONTACT = re.compile(
    r"https?:|www\.|\[/?url|\w@\w|(?<!\w)@\w|\w\s?(?:\.|\bdot\b)\s?(?:com|org|io)\b"
    r"|\w\.(?:net|co|gg|be|tv|de|uk|sg|ly)\b|(?:\d[\s().-]{0,2}){8}|\b\d{3}[ .-]\d{4}\b"
    r"|\b(?:whatsapp|telegram|discord|dm|e-?mail|call|text) (?:me|us)\b",
    re.I,
)
_ABUSE = re.compile(
    r"♥{2}|\w[*#$@%]{2}|\b[a-z]+\*[a-z]|f+u+c+k|shit|\b(?:f'?n|f-?ing|effing|fk\w*|wtf|stfu"
    r"|crap\w*|(?:god)?damn\w*|(?:bad|kick|dumb|jack|half)?-?(?:ass|arse)(?:es|ed|holes?)?"
    r"|bitch\w*|bastards?|cunts?|dick(?:s|heads?)?|cocks?|piss\w*|suck(?:s|ed)|idiot\w*|moron\w*"
    r"|retard(?:s|ed)?|stupid\w*|scum\w*|whores?|sluts?|fag(?:s|g\w+)?|nigg(?:a|er)s?|tits|boobs?"
    r"|bugger\w*|wank\w*|twats?|douche\w*|rap(?:e|ed|ing))\b",
    re.I,
)
_MARKUP = re.compile(r"&#?\w+;|<[/\w][^>]*>|\[/?\w+(?:=[^\]]*)?\]|[|{}☐☑☒\ufffd\x00-\x1f]")
_FIRST_PERSON = re.compile(
    r"\b(?:(?i:i|im|ive|me|my|mine|myself|we|our|ours|ourselves|imo|imho|let['’]s)|us|Us)\b(?![./]\w)"
)
_LEANING = re.compile(
    r"(?:also|and|but|or|so|plus|however|though|although|then|again|still|yet|that|those|which"
    r"|because|besides|anyway|otherwise|instead|additionally|furthermore|moreover|finally|lastly"
    r"|firstly|secondly|either|neither|another|he|she|his|her|other than|in addition"
    r"|on the other hand|as well|pros?|cons?)\b(?!-)",
    re.I,
)
_DANGLING = re.compile(
    r"\b(?:either|as well|(?:with|for|of|about) (?:that|those))[.!]$"
    r"|\.\.|\s[,.!]|\bthe other (?!hand)",
    re.I,
)
_EVERYONE = re.compile(
    r"\b(?:every(?:one|body)|reviewers|reviews"
    r"|(?:most|many|all|other)(?: of)?(?: the)? (?:people|users|players|guests|customers))\b.{0,12}"
    r"\b(?:lov|lik|agree|say|said|think|rave|recommend|know|hate|complain|prais)",
    re.I,
)


def is_unsafe(text: str) -> bool:
    """Holds a link, a contact detail, abuse or stray markup."""
    return any(pattern.search(text) for pattern in (_CONTACT, _ABUSE, _MARKUP))


def is_personal(text: str) -> bool:
    return bool(_FIRST_PERSON.search(text))


def speaks_for_everyone(text: str) -> bool:
    return bool(_EVERYONE.search(text))


@lru_cache(maxsize=16384)
def is_printable(text: str) -> bool:
    """Looks like a whole, impersonal sentence that needs no other before it."""
    return (
        MIN_WORDS <= len(text.split()) <= MAX_WORDS
        and (text[0].isupper() or text[0].isdigit())
        and bool(re.search(r"[^.!?][.!][\"”')]?$", text))
        and text.count("(") == text.count(")")
        and text.count('"') % 2 == 0
        and not text.isupper()
        and not _DANGLING.search(text)
        and not (is_unsafe(text) or is_personal(text) or _LEANING.match(text))
    )
