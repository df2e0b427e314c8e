"""The language of a text, and of an item's reviews."""

from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from py3langid.langid import MODEL_FILE, LanguageIdentifier

SURE = 0.6  # short texts often get a wrong language, but at a low probability


@cache
def _identifier() -> Any:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


@lru_cache(maxsize=16384)  # a review of one sentence is asked about twice
def language_of(text: str) -> str | None:
    """An ISO 639 code, or None where the text leaves it in doubt."""
    code, chance = _identifier().classify(text[:500].lower())
    return code if chance >= SURE else None


def main_language(languages: Iterable[str]) -> str:
    """The commonest, and English in a tie."""
    votes = Counter(languages)
    return max(sorted(votes), key=lambda code: (votes[code], code == "en"), default="en")
