"""An editor's sheet as examples for the reader."""

from prag_ray.data.read.columns import named
from prag_ray.data.read.source import Source
from prag_ray.errors import UserError
from prag_ray.evidence.mentions.clauses import claim
from prag_ray.moderation.sheet import read_sheet
from prag_ray.retrieve.vocabulary import words
from prag_ray.wording.readers.reader import DECLINE
from prag_ray.wording.tuning.examples import Example


def is_sheet(source: Source) -> bool:
    with source.open(source.refuse) as batches:
        return all(named(batches.schema.names, [name]) for name in ("decision", "citation"))


def examples_of(source: Source) -> list[Example]:
    """What was approved or written is to be said, and what was hidden is to be declined."""
    examples = [
        Example(
            "negative" if row.cells["polarity"].lower() == "negative" else "positive",
            tuple(words(row.cells.get("keywords", ""))),
            claim(row.cells["citation"]),
            DECLINE if row.decision == "hide" else row.new_text or row.text,
        )
        for row in read_sheet(source, ("polarity", "citation"))
        if row.decision != "clear"
    ]
    if not examples:
        raise UserError(f"{source}: no row has a decision or a new_text. Fill some in.")
    return examples
