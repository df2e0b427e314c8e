"""The variety of a set of texts, and the features that they mention (PRAG §6.3)."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

_TOKEN = re.compile(r"\w+(?:['’]\w+)*")


def _grams(text: str, n: int) -> list[tuple[str, ...]]:
    tokens = _TOKEN.findall(text.lower())
    return [tuple(tokens[i : i + n]) for i in range(len(tokens) - n + 1)]


def variety(texts: Sequence[str]) -> dict[str, float]:
    """D-1 and D-2, over all the texts and as a mean over sentences; ENTR, in bits; and USR."""
    figures, entropies = {}, []
    for n in (1, 2, 3):
        sentences = [grams for text in texts if (grams := _grams(text, n))]
        counts = Counter(gram for grams in sentences for gram in grams)
        total = counts.total()
        entropies.append(-math.fsum(c / total * math.log2(c / total) for c in counts.values()))
        if n < 3 and sentences:
            figures[f"d{n}"] = len(counts) / total
            figures[f"d{n}_sentence"] = float(np.mean([len(set(s)) / len(s) for s in sentences]))
    return figures | {
        "entr": abs(math.prod(entropies)) ** (1 / 3),
        "usr": len(set(texts)) / len(texts),
    }


def feature_use(
    texts: Sequence[str], gold: Sequence[str | None], features: set[str]
) -> dict[str, float]:
    """FMR: texts with their gold feature. FCR: features in any text. DIV: shared by two texts."""
    mentioned = [{word for (word,) in _grams(text, 1)} & features for text in texts]
    matches = [feature in found for feature, found in zip(gold, mentioned, strict=True) if feature]
    if not matches:
        return {}
    counts = Counter(feature for found in mentioned for feature in found)
    return {
        "fmr": float(np.mean(matches)),
        "fcr": len(counts) / len(features),
        "div": sum(math.comb(n, 2) for n in counts.values()) / max(math.comb(len(texts), 2), 1),
    }
