"""Examples to learn from, and the bundled model-written passages that give them."""

import random
from pathlib import Path
from typing import NamedTuple

from prag_ray.explain.explanation import Polarity
from prag_ray.explain.vocabulary import POINT_KEYWORDS, Vocabulary

BUNDLED = Path(__file__).with_name("bundled")
DECLINE = "none"  # the reader's answer when the evidence gives no reason

_REASONS: dict[str, Polarity] = {"praise": "positive", "complaint": "negative"}
#: How often a reason is also asked the opposite question, which the reader must decline.
_CROSSED = {"positive": 0.15, "negative": 0.35}


class Passage(NamedTuple):
    domain: str
    label: str
    text: str
    rewrite: str


class Example(NamedTuple):
    polarity: Polarity
    keywords: tuple[str, ...]
    evidence: str
    text: str


def bundled_passages() -> list[Passage]:
    return [
        Passage(file.stem, label, text, text if rewrite == "=" else rewrite)
        for file in sorted((BUNDLED / "passages").glob("*.tsv"))
        for line in file.read_text(encoding="utf-8").splitlines()[1:]
        for label, text, rewrite in [line.split("\t")]
    ]


def bundled_examples() -> list[Example]:
    """Each reason with its rewrite, and every other passage with `DECLINE`."""
    passages, draw, examples = bundled_passages(), random.Random(0), []
    vocabulary = Vocabulary.fit((passage.text for passage in passages), size=len(passages) * 10)
    for passage in passages:
        keywords = tuple(vocabulary.top(passage.text, POINT_KEYWORDS))
        asked: Polarity = "positive" if draw.random() < 0.7 else "negative"
        if polarity := _REASONS.get(passage.label):
            examples.append(Example(polarity, keywords, passage.text, passage.rewrite))
            if draw.random() > _CROSSED[polarity]:
                continue
            asked = "negative" if polarity == "positive" else "positive"
        examples.append(Example(asked, keywords, passage.text, DECLINE))
    return examples
