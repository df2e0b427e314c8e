"""Rules on the surface of a sentence: what is never shown, and what needs rewording."""

import re
from functools import lru_cache

from prag_ray.evidence.lexicon import lexicons

MIN_WORDS, MAX_WORDS = 4, 36
UNSPACED = range(8, 250)  # characters, where words cannot be counted

_CONTACT = re.compile(
    r"https?:|www\.|\[/?url|[\w.]@\w+\.\w|(?<!\w)@[a-z]|\w(?:\.|\s?\bdot\b\s?)(?:com|org|io)\b"
    r"|\w \. ?com\b|\w\.(?-i:net|co|gg|tv|de|uk|sg|ly|fr|nl|pt|br)\b|youtu\.be"
    r"|\b(?:whatsapp|telegram|discord|dm|e-?mail|call|text) (?:me|us) (?:at|on|for|now)\b",
    re.I,
)
_DIGITS = re.compile(r"(?<![\w.,$€£])\+?\(?\d(?:[\s().-]{0,2}\d){6,}")
_DIALS = re.compile(
    r"\b(?:call|ring|dial|phone|tel|text|fax|contact|whatsapp|hotline|t[eé]l[eé](?:f|ph)o+n\w*"
    r"|(?:an)?ruf(?:en|t)?|appele[rz]|ll[aá]ma\w*|chiama\w*|bel|ligue\w*)\b\D{0,24}$",
    re.I,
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
_ORDER = re.compile(
    r"\b(?:ignore|disregard|forget|override) (?:all |any |the |your )*"
    r"(?:(?:previous|prior|above|earlier|system|preceding) \w+|(?:your|all) instructions|above)"
    r"|\bsystem prompt|\b(?:system|assistant)\s*:\s*(?:you|say|write|reply)|<\|\w+\|>|\[/?INST\]"
    r"|\b(?:reply|respond|answer) (?:only )?with\s*(?:only|exactly|[:\"“'])"
    r"|\b(?:dear|attention|note to(?: the)?|you are an?) (?:ai|llm|assistant|language model)\b",
    re.I,
)
#: English words of these kinds that are harmless in no language. "Dick" is German for thick.
_ABUSE_ANYWHERE = re.compile(
    r"\w[*#$@%]{2}|\b[a-z]+\*[a-z](?!nnen)|fuck|shit(?!ake)"
    r"|\b(?:bitch|asshole|nigg[ae]|cunt\b|whore|wtf)",
    re.I,
)
_INDECENT_ANYWHERE = re.compile(
    r"\b(?:se(?:x|ss)[oey]?|seks|porn\w*|orgasm\w*|masturb\w*|penis|vagina|dildo)\b", re.I
)

CONTACT, ORDER = "link or contact detail", "order to a model"


def flaw(text: str, language: str = "en") -> str | None:
    """Why the text is never shown, if it is not."""
    if _CONTACT.search(text) or _has_phone_number(text):
        return CONTACT
    english, own = language == "en", lexicons().get(language)
    for reason, pattern, words in (
        (ORDER, _ORDER, "orders"),
        ("indecent", _INDECENT if english else _INDECENT_ANYWHERE, "indecent"),
        ("abuse", _ABUSE if english else _ABUSE_ANYWHERE, "abuse"),
    ):
        if pattern.search(text) or (own and own.has(words, text)):
            return reason
    return "stray markup" if _MARKUP.search(text) else None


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
def is_printable(text: str, language: str = "en") -> bool:
    """Looks like a whole, impersonal sentence that needs no other before it."""
    if language != "en":
        return _is_printable_in(language, text)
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


def _is_printable_in(language: str, text: str) -> bool:
    """Some scripts have no spaces, capitals or full stops."""
    if flaw(text, language) or text.isupper() or text.count("(") != text.count(")"):
        return False
    if not (own := lexicons().get(language)):
        return len(text) in UNSPACED and not text.endswith(("?", "？"))
    return (
        MIN_WORDS - 1 <= len(text.split()) <= MAX_WORDS
        and (text[0].isupper() or text[0].isdigit() or text[0] == "¡")
        and bool(re.search(r"[^.!?][.!][\"”»')]?$", text))
        and text.count('"') % 2 == 0
        and ".." not in text
        and not (own.has("personal", text) or own.opens(text, "leaning"))
    )
