"""The catalogue's most praised and most faulted topics."""

from collections import Counter
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.evidence.topics.model import OVERALL
from prag_ray.moderation.rules import Banned

SHOWN = 8  # on each side


def leading_topics(tallies: Iterable[pa.Table], banned: Banned) -> dict[str, list[tuple[str, int]]]:
    """For each polarity, topics with their reviewers, who count once for each product."""
    sides = {"positive": Counter[str](), "negative": Counter[str]()}
    for table in tallies:
        sized = table.append_column("size", pc.list_value_length(table["authors"]))
        for row in sized.group_by(["topic", "positive"]).aggregate([("size", "sum")]).to_pylist():
            if (topic := row["topic"]) != OVERALL and topic not in banned:
                sides["positive" if row["positive"] else "negative"][topic] += row["size_sum"]
    return {
        side: sorted(found.items(), key=lambda pair: (-pair[1], pair[0]))[:SHOWN]
        for side, found in sides.items()
    }
