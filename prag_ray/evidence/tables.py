"""The tables that the stage `points` writes for each shard, sorted by item."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.evidence.citation import CITATION

_AUTHORS = pa.list_(pa.int32())

#: What users see. A point's id is its lead's `review_id:start`.
MENTIONS = pa.schema(
    {
        "item": pa.string(),
        "review_id": pa.string(),
        "start": pa.int32(),
        "end": pa.int32(),
        "topic": pa.string(),
        "polarity": pa.string(),
        "point": pa.string(),
    }
)
#: `authors` made the point, the lead's first. `citations` are theirs, in that order, with a spare.
#: `reach` is the lead's mean relevance to the item's reviews, and `fresh` falls from 1 with the age
#: of the newest mention. A `ready` claim needs no rewording. `readable` is `Point.rewordable`.
#: A `usual` point is in the language of most of the item's reviews.
#: An `unlikely` lead is a complaint with the highest rating, or praise with the lowest.
POINTS = pa.schema(
    {
        "item": pa.int32(),
        "topic": pa.string(),
        "claim": pa.string(),
        "language": pa.string(),
        "usual": pa.bool_(),
        **dict.fromkeys(("quality", "reach", "fresh"), pa.float32()),
        **dict.fromkeys(("positive", "ready", "readable", "contested", "unlikely"), pa.bool_()),
        "authors": _AUTHORS,
        "citations": pa.list_(CITATION),
    }
)
TALLIES = pa.schema(
    {"item": pa.int32(), "topic": pa.string(), "positive": pa.bool_(), "authors": _AUTHORS}
)
#: Clauses that are never shown. Those that are only unfit to print still count.
LEFT_OUT = pa.schema(
    {"item": pa.int32(), "reason": pa.string(), "counts": pa.bool_(), "clauses": pa.int64()}
)


class Tables(NamedTuple):
    mentions: pa.Table
    points: pa.Table
    tallies: pa.Table
    left_out: pa.Table

    @classmethod
    def read(cls, folder: Location, shard: int) -> Self:
        return cls(*((folder / name / shard_file(shard)).read_table() for name in cls._fields))

    def write(self, folder: Location, shard: int) -> None:
        for name, table in self._asdict().items():
            (folder / name / shard_file(shard)).write_table(table)

    def with_untouched(self, old: "Tables", corpus: Corpus) -> "Tables":
        """Adds the items that an update has left alone, under its codes."""
        return Tables(
            *(
                pa.concat_tables([_untouched(before, corpus).cast(now.schema), now]).sort_by("item")
                for before, now in zip(old, self, strict=True)
            )
        )


def _untouched(table: pa.Table, corpus: Corpus) -> pa.Table:
    lineage, named = corpus.lineage, pa.types.is_string(table["item"].type)
    if named:
        names = pc.unique(table["item"])
        items = corpus.items.codes(names.to_pylist())[pc.index_in(table["item"], names).to_numpy()]
    else:
        items = lineage.items[table["item"].to_numpy()]
        table = table.set_column(0, "item", pa.array(items))
    table = table.filter((items != UNKNOWN) & ~np.isin(items, lineage.touched))
    if "authors" not in table.column_names:
        return table
    old = table["authors"].combine_chunks()
    authors = pa.ListArray.from_arrays(old.offsets, lineage.users[old.values.to_numpy()])
    return table.set_column(table.column_names.index("authors"), "authors", authors)
