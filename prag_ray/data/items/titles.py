"""The list of items, with their titles."""

from collections.abc import Mapping

import pyarrow as pa

from prag_ray.data.read.source import Source
from prag_ray.data.reviews.passages import decoded
from prag_ray.data.storage.tables import rows_of


def read_titles(source: Source) -> tuple[dict[str, str], dict[str, str]]:
    """Each item's title, and the columns that were read."""
    titles = {}
    with source.open(source.refuse) as batches:
        columns = source.find(batches.schema.names, ("item", "title"))
        for _, cells in rows_of(batches, columns):
            if cells["item"] and cells["title"]:
                titles[cells["item"]] = " ".join(decoded(cells["title"]).split())
    return titles, columns


def titles_table(titles: Mapping[str, str | None]) -> pa.Table:
    columns = [list(titles), list(titles.values())]
    return pa.table(columns, pa.schema({"item": pa.string(), "title": pa.string()}))
