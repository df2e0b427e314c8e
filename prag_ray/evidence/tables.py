"""The tables that the stage `points` writes for each shard, sorted by item."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.reviews.lineage import Lineage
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
#: The NLI model's chance for each pair of claims that it was asked about, by their hash.
JUDGEMENTS = pa.schema({"item": pa.int32(), "pair": pa.uint64(), "chance": pa.float32()})


class Tables(NamedTuple):
    mentions: pa.Table
    points: pa.Table
    tallies: pa.Table
    left_out: pa.Table
    judgements: pa.Table

    @classmethod
    def read(cls, folder: Location, shard: int) -> Self:
        """Older points were stored without their judgements."""
        *files, judged = (folder / name / shard_file(shard) for name in cls._fields)
        judgements = judged.read_table() if judged.exists() else JUDGEMENTS.empty_table()
        return cls._make([*(file.read_table() for file in files), judgements])

    def write(self, folder: Location, shard: int) -> None:
        for name, table in self._asdict().items():
            (folder / name / shard_file(shard)).write_table(table)

    def with_untouched(
        self, old: Sequence["Tables"], lineage: Lineage, items: np.ndarray
    ) -> "Tables":
        """Adds those items as the `old` tables have them, under today's codes."""
        return Tables._make(
            pa.concat_tables(
                [now, *(_untouched(table, lineage, items).cast(now.schema) for table in before)]
            ).sort_by("item")
            for now, *before in zip(self, *old, strict=True)
        )


def _untouched(table: pa.Table, lineage: Lineage, items: np.ndarray) -> pa.Table:
    if pa.types.is_string(table["item"].type):
        names = pa.array([lineage.new.items[item] for item in items.tolist()], pa.string())
        return table.filter(pc.is_in(table["item"], names))
    codes = lineage.items[table["item"].to_numpy()]
    table = table.set_column(0, "item", pa.array(codes)).filter(np.isin(codes, items))
    if "authors" not in table.column_names:
        return table
    old = table["authors"].combine_chunks()
    authors = pa.ListArray.from_arrays(old.offsets, lineage.users[old.values.to_numpy()])
    return table.set_column(table.column_names.index("authors"), "authors", authors)
