"""The catalogue's most praised and most faulted topics."""

from collections import Counter
from collections.abc import Container, Iterable

import pyarrow as pa
import pyarrow.compute as pc

SHOWN = 8  # on each side


def leading_topics(
    tallies: Iterable[pa.Table], left_out: Container[str]
) -> dict[str, list[tuple[str, int]]]:
    """For each polarity, topics with their reviewers, who count once for each product."""
    sides = {"positive": Counter[str](), "negative": Counter[str]()}
    for table in tallies:
        sized = table.append_column("size", pc.list_value_length(table["authors"]))
        for row in sized.group_by(["topic", "positive"]).aggregate([("size", "sum")]).to_pylist():
            if row["topic"] not in left_out:
                sides["positive" if row["positive"] else "negative"][row["topic"]] += row[
                    "size_sum"
                ]
    return {
        side: sorted(found.items(), key=lambda pair: (-pair[1], pair[0]))[:SHOWN]
        for side, found in sides.items()
    }
