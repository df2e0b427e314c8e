"""Examples for the reader to learn from, and those that the bundled passages give."""

import random
from typing import NamedTuple

from prag_ray.evidence.citation import Polarity
from prag_ray.evidence.examples import bundled_passages
from prag_ray.retrieve.vocabulary import POINT_KEYWORDS, Vocabulary
from prag_ray.wording.readers.reader import DECLINE

_REASONS: dict[str, Polarity] = {"praise": "positive", "complaint": "negative"}
#: How often a reason is also asked the opposite question, which the reader must decline.
_CROSSED = {"positive": 0.15, "negative": 0.35}


class Example(NamedTuple):
    polarity: Polarity
    keywords: tuple[str, ...]
    evidence: str
    text: str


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
