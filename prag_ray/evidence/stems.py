"""An English sentence's content words, and their stems."""

import re
from functools import lru_cache

import snowballstemmer

from prag_ray.retrieve.vocabulary import words

#: Words that a wording may add. None of them quantifies, as "all" or "always" would.
_GRAMMAR = frozenset(
    words(
        "a an the this these that those it its it's they them their they're there there's that's "
        "you your you're is are was were be been being has have had do does did can will would "
        "get gets of to in on at for with from by as into about and but or so which who when "
        "while if than one"
    )
)
NEGATION = re.compile(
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


def content(text: str) -> set[str]:
    """The stems of the text's content words."""
    return {stem(word) for word in plain_words(text) if has_content(word)}


def gist(text: str) -> set[str]:
    """Its content, without the words that say no more than its side does."""
    return content(text) - _VERDICTS - _FILLERS


def is_vague(text: str) -> bool:
    """As "The amp is great" and "It is high quality" are, and "It is very sturdy" is not."""
    return len(gist(text) - _QUALITY) < 2 and not content(text).isdisjoint(_VERDICTS | _QUALITY)


def plain_words(text: str) -> list[str]:
    return words(text.replace("’", "'"))


@lru_cache(maxsize=65536)
def has_content(word: str) -> bool:
    return word not in _GRAMMAR and not NEGATION.fullmatch(word)


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    return snowballstemmer.stemmer("english").stemWord(_IRREGULAR.get(word, word))


_VERDICTS = content(
    "good great excellent amazing awesome fantastic wonderful superb outstanding phenomenal "
    "incredible terrific fabulous brilliant perfect nice lovely best impressive exceptional "
    "stellar marvelous marvellous magnificent spectacular decent bad terrible awful horrible lousy "
    "poor worst dreadful atrocious disappointing abysmal horrendous mediocre"
)
_FILLERS = content(
    "very really so extremely absolutely super quite pretty just also too truly definitely "
    "actually simply totally highly bit overall here rather place"
)
_QUALITY = content("high low quality")
