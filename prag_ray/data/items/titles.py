"""The list of items, with their titles."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.cells.identities import Identities, canonical, parent_of
from prag_ray.data.cells.ids import flag
from prag_ray.data.cells.rows import Rows
from prag_ray.data.read.source import Source
from prag_ray.data.reviews.passages import decoded


class Catalogue(NamedTuple):
    titles: dict[str, str]
    parents: dict[str, str]
    counts: dict[str, Any]


def read_titles(source: Source) -> Catalogue:
    titles, parents = dict[str, str](), dict[str, str]()
    with Rows.of(source, "items", source.refuse, "auto") as rows:
        rows.require(("item", "title"), ("parent",))
        columns = {r: name for r in ("item", "title", "parent") if (name := rows.first_filled(r))}
        ids = Identities(columns["item"], "thing")
        for batch in rows.batches([ids.column]):
            ids.survey(batch.kept(ids.column))
        ids.settle(str(source), flag("item", "NAME"))
        keys = [name for name in rows.candidates["item"] if rows.is_flat(name)]
        for batch in rows.batches([*columns.values(), *keys]):
            items = ids.read(batch.kept(ids.column)).to_pylist()
            for item, title in zip(items, batch.kept(columns["title"]).to_pylist(), strict=True):
                if item and title:
                    titles[item] = " ".join(decoded(title).split())
            for name in keys if "parent" in columns else ():  # reviews may use any of its ids
                cells = (batch.kept(column).to_pylist() for column in (name, columns["parent"]))
                pairs = ((canonical(own), parent_of(of)) for own, of in zip(*cells, strict=True))
                parents |= {own: of for own, of in pairs if own and of and own != of}
    others = [name for name in rows.candidates["item"] if name not in columns.values()]
    counts = {"columns": columns, "other_items": others, "where": rows.where}
    return Catalogue(titles, parents, counts | {"warnings": rows.remarks.warnings + ids.warnings})


def matching(source: Source, known: Collection[str]) -> Source:
    """With the column of ids that has the most of those known, where it has several."""
    with Rows.of(source, "items", source.refuse, "auto") as rows:
        names, usual = rows.candidates.get("item", []), rows.first_filled("item")
        if len(names) < 2 or not known:
            return source
        wanted, found = set(known), {name: set[str]() for name in names}
        for batch in rows.batches(names):
            for name in names:
                found[name] |= wanted & set(map(canonical, pc.unique(batch.kept(name)).to_pylist()))
    best = max(names, key=lambda name: (len(found[name]), name == usual))
    return source if best == usual else replace(source, columns={**source.columns, "item": best})


def titles_table(titles: Mapping[str, str | None]) -> pa.Table:
    columns = [list(titles), list(titles.values())]
    return pa.table(columns, pa.schema({"item": pa.string(), "title": pa.string()}))
