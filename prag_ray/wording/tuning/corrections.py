"""Drafts as a table for people to correct, and that table read back."""

import pyarrow as pa

from prag_ray.data.read.source import Source
from prag_ray.data.storage.output import unescaped
from prag_ray.data.storage.tables import rows_of
from prag_ray.errors import UserError
from prag_ray.evidence.citation import Polarity
from prag_ray.retrieve.vocabulary import words
from prag_ray.wording.readers.reader import DECLINE
from prag_ray.wording.tuning.examples import Example


def read_examples(source: Source) -> list[Example]:
    """A file as `to_table` lays it out. An empty `text` means that the reader should decline."""
    examples = []
    with source.open(source.refuse) as batches:
        columns = source.find(batches.schema.names, ("polarity", "evidence", "text"), ("keywords",))
        rows = list(rows_of(batches, columns))
    for number, cells in rows:
        polarity, evidence, text, *keywords = map(unescaped, cells.values())
        if not (polarity or evidence or text):
            continue
        if polarity.lower() not in ("positive", "negative") or not evidence:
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
