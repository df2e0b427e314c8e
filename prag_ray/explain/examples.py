"""Examples to learn from: the bundled model-written passages, and a user's corrected drafts."""

import random
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from prag_ray.data.output import unescaped
from prag_ray.data.read.source import Source
from prag_ray.data.tables import strings
from prag_ray.errors import UserError
from prag_ray.explain.explanation import Polarity
from prag_ray.explain.vocabulary import POINT_KEYWORDS, Vocabulary, words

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


def read_examples(source: Source) -> list[Example]:
    """A file as `to_table` lays it out. An empty `text` means that the reader should decline."""
    examples = []
    with source.open(source.refuse) as batches:
        columns = source.find(batches.schema.names, ("polarity", "evidence", "text"), ("keywords",))
        table = batches.read_all()
    rows = zip(*(strings(table[name]) for name in columns.values()), strict=True)
    for number, row in enumerate(rows, 1):
        polarity, evidence, text, *keywords = (unescaped(cell.strip()) for cell in row)
        if not (polarity or evidence or text):
            continue
        if polarity.lower() not in _REASONS.values() or not evidence:
            raise UserError(
                f"{source}, row {number}: each row needs its evidence, and the polarity "
                "positive or negative. Correct the row or remove it."
            )
        asked: Polarity = "positive" if polarity.lower() == "positive" else "negative"
        answer = DECLINE if words(text) in ([], [DECLINE]) else " ".join(text.split())
        examples.append(Example(asked, tuple(words(" ".join(keywords))), evidence, answer))
    if not examples:
        raise UserError(f"{source}: no examples. Write some with `prag reader draft`.")
    return examples


def to_table(examples: list[Example]) -> pa.Table:
    rows = [example._asdict() | {"keywords": ", ".join(example.keywords)} for example in examples]
    return pa.Table.from_pylist(rows, pa.schema(dict.fromkeys(Example._fields, pa.string())))
