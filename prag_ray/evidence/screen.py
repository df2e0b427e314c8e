"""Rules on the surface of an English sentence: what is never shown, and what needs rewording."""

import re
from functools import lru_cache

MIN_WORDS, MAX_WORDS = 4, 36

_CONTACT = re.compile(
    r"https?:|www\.|\[/?url|[\w.]@\w+\.\w|(?<!\w)@[a-z]|\w(?:\.|\s?\bdot\b\s?)(?:com|org|io)\b"
    r"|\w \. ?com\b|\w\.(?-i:net|co|gg|tv|de|uk|sg|ly)\b|youtu\.be"
    r"|\b(?:whatsapp|telegram|discord|dm|e-?mail|call|text) (?:me|us) (?:at|on|for|now)\b",
    re.I,
)
_DIGITS = re.compile(r"(?<![\w.,$€£])\+?\(?\d(?:[\s().-]{0,2}\d){6,}")
_DIALS = re.compile(
    r"\b(?:call|ring|dial|phone|tel|text|fax|contact|whatsapp|hotline)\b\D{0,24}$", re.I
)
_PHONE = re.compile(r"\+.*|0\d.{7,}|(?:1[ .-])?\(?\d{3}(?:\) ?|[ .-])\d{3}[ .-]\d{4}")
_ABUSE = re.compile(
    r"♥{2}|\w[*#$@%]{2}|\b[a-z]+\*[a-z]|f+u+c+k|shit(?!ake)|\b(?:f'n|f-?ing|effing|fk\w*|wtf|stfu"
    r"|crap(?:py|pier|piest|ped)?|(?:god)?damn\w*"
    r"|(?:bad|kick|dumb|jack|half)?-?(?:ass|arse)(?:es|ed|holes?)?|bitch\w*|bastards?|cunts?"
    r"|dick(?:s|heads?)?|piss\w*|idiot(?![ -]?proof)\w*|moron\w*|retard(?:s|ed)?|stupid\w*"
    r"|scumbags?|(?:are|is|total|absolute) scum|whores?|sluts?|fag(?:s|g\w+)?|nigg(?:a|er)s?"
    r"|bugger\w*|wank\w*|twats?|douche\w*"
    r"|suck(?:s|ed)?(?! (?:up|in|into|out|on|off|down|away|you|me|us|the|all|every\w*|it|them"
    r"|air|water|dirt|dust|hair|well|power)\b))\b",
    re.I,
)
_INDECENT = re.compile(
    r"\b(?:sex(?:y|ier|ual\w*)?|porn\w*|hentai|erotic\w*|orgasm\w*|\w+gasm\w*|masturbat\w*|horny"
    r"|fap\w*|boners?|erections?|penis\w*|vagina\w*|dildos?|cocks?|tits|titt\w+|boob\w*|booty"
    r"|butts|nipples|nudity|naked (?:wom|m|girl|lad|chick)\w+|blow ?jobs?|jerk\w* off|jizz\w*"
    r"|semen|hookers?|strippers|milfs?|waifus?|lewd|kinky|panties|cleavage|rap(?:e|ed|ing|ist)"
    r"|(?:get\w*|got) laid|turns? (?:me|you) on|hot (?:chick|girl|babe)s?|wet dreams?)\b",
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
    r"|\b(?:really|very|and|the|an?|of|an? \w+, \w+)[.!]$|\b(?:with|to|of|for), "
    r"|\.\.|\s[,.!]|\bthe other (?!hand)",
    re.I,
)
_EVERYONE = re.compile(
    r"\b(?:every(?:one|body)|reviewers|reviews"
    r"|(?:most|many|all|other)(?: of)?(?: the)? (?:people|users|players|guests|customers))\b.{0,12}"
    r"\b(?:lov|lik|agree|say|said|think|rave|recommend|know|hate|complain|prais)",
    re.I,
)


CONTACT = "link or contact detail"


def flaw(text: str) -> str | None:
    """Why the text is never shown, if it is not."""
    if _CONTACT.search(text) or _has_phone_number(text):
        return CONTACT
    patterns = {"indecent": _INDECENT, "abuse": _ABUSE, "stray markup": _MARKUP}
    return next((reason for reason, pattern in patterns.items() if pattern.search(text)), None)


def _has_phone_number(text: str) -> bool:
    """Years, ranges and part numbers have as many digits, so the shape or a word must tell."""
    return any(
        _PHONE.fullmatch(number[0]) or _DIALS.search(text, 0, number.start())
        for number in _DIGITS.finditer(text)
    )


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
        and not (flaw(text) or is_personal(text) or _LEANING.match(text))
    )
