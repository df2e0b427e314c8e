"""The language of an item's reviews, and the passages that are in another."""

from collections import Counter
from collections.abc import Sequence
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


def in_main_language(
    passages: Sequence[str], reviews: Sequence[int], default: str
) -> tuple[str, list[bool]]:
    """The language of most reviews, and whether each passage is in it.

    `reviews` numbers each passage's review. A passage in doubt has its review's language.
    """
    texts: dict[int, list[str]] = {}
    for review, passage in zip(reviews, passages, strict=True):
        texts.setdefault(review, []).append(passage)
    spoken = {review: language_of(" ".join(parts)) for review, parts in texts.items()}
    votes = Counter(code for code in spoken.values() if code)
    main = max(votes, key=lambda code: (votes[code], code == default), default=default)
    return main, [
        (language_of(passage) or spoken[review] or main) == main
        for review, passage in zip(reviews, passages, strict=True)
    ]
