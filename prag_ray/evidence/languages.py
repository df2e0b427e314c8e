"""The language of a text, and of an item's reviews."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from prag_ray.errors import UserError

SURE = 0.6  # short texts often get a wrong language, but at a low probability
#: English, and those that the multilingual encoder was trained on.
JUDGED = frozenset(
    re.findall(
        r"\w+",
        "en ar bg ca cs da de el es et fa fi fr gu he hi hr hu hy id it ja ka ko ku lt lv mk mn "
        "mr ms my nl no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh",
    )
)
#: In a shop, a text that looks like one of these is far more often in a larger language near it.
_LOOKALIKES = {"af", "an", "br", "bs", "eo", "ext", "fy", "gcf", "gcr", "gl", "la", "lb", "lij"}
_LOOKALIKES |= {"nn", "oc", "pcm", "vec", "vo", "wa", "ary", "arz", "wuu", "yue", "zxx"}


@cache
def _identifier() -> Any:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(sorted(set(identifier.nb_classes) - _LOOKALIKES))
    return identifier


@lru_cache(maxsize=16384)  # a review of one sentence is asked about twice
def language_of(text: str) -> str | None:
    """An ISO 639 code, or None where the text leaves it in doubt."""
    code, chance = _identifier().classify(text[:500].lower())
    return code if chance >= SURE else None


def main_language(languages: Iterable[str]) -> str:
    """The commonest, and English in a tie."""
    votes = Counter(languages)
    return max(sorted(votes), key=lambda code: (votes[code], code == "en"), default="en")


def asked_language(tag: str | None) -> str | None:
    """The code in a tag such as `de`, `DE` or `pt-BR`."""
    if tag is None:
        return None
    if not (found := re.fullmatch(r"([a-z]{2,3})(?:[-_][a-z0-9]+)*", str(tag).strip().lower())):
        raise UserError(f"language {tag!r}: give a code such as de, fr or pt-BR.")
    return {"nb": "no", "nn": "no"}.get(found[1], found[1])
