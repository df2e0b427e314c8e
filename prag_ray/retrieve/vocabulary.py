"""Words and their tf-idf scores, from which keywords are drawn (PRAG §5.2)."""

import math
import re
from collections import Counter
from collections.abc import Iterable

from prag_ray.data.storage.location import Location

KEYWORDS = 5
POINT_KEYWORDS = 3

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)*")


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


class Vocabulary:
    def __init__(self, idf: dict[str, float]) -> None:
        self.idf = idf
        self.words = list(idf)

    @classmethod
    def fit(cls, texts: Iterable[str], size: int) -> "Vocabulary":
        """The commonest content words. A word of one review alone cannot be learned."""
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        counts, total = Counter[str](), 0
        for text in texts:
            counts.update(set(words(text)) - ENGLISH_STOP_WORDS)
            total += 1
        common = sorted(
            (word for word, n in counts.items() if n > 1 and len(word) > 2 and word.isalpha()),
            key=lambda word: (-counts[word], word),
        )
        return cls({word: math.log((1 + total) / (1 + counts[word])) + 1 for word in common[:size]})

    @classmethod
    def load(cls, folder: Location) -> "Vocabulary":
        return cls((folder / "vocabulary.json").read_json())

    def save(self, folder: Location) -> None:
        (folder / "vocabulary.json").write_json(self.idf)

    def top(self, text: str, count: int = KEYWORDS) -> list[str]:
        """The text's words of highest tf-idf, best first."""
        found = Counter(word for word in words(text) if word in self.idf)
        return sorted(found, key=lambda word: -found[word] * self.idf[word])[:count]

    def feature(self, text: str, given: str | None) -> str:
        """A review's gold feature, or as a proxy its top word, if it has one."""
        return (given or "".join(self.top(text, 1))).lower()
