"""Reads a shop's catalogue: a row for each product, with every column of the file."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.cells.identities import Identities, canonical, mapped, parent_of
from prag_ray.data.cells.ids import flag
from prag_ray.data.cells.rows import Rows
from prag_ray.data.conditions import amount, comparable
from prag_ray.data.read.columns import VOCABULARY, plain
from prag_ray.data.read.source import Source
from prag_ray.data.reviews.passages import decoded
from prag_ray.data.storage.location import Location, shard_file

#: The roles of a catalogue's other columns.
ATTRIBUTES = ("category", "brand", "price", "stock", "description", "link", "picture")

_ABOUT = "about.json"
_TYPES = {
    r"0|-?[1-9]\d{0,14}": pa.int64(),
    r"-?(0|[1-9]\d{0,14})(\.\d{1,9})?": pa.float64(),
    "(?i)true|false": pa.bool_(),
}


class Catalogue(NamedTuple):
    """`table` starts with `item` and `title`. `roles` names its columns among `ATTRIBUTES`.

    If it is the shop's whole range, only its first `listed` rows can be bought.
    """

    table: pa.Table
    roles: dict[str, str]
    parents: dict[str, str]
    listed: int | None = None

    @classmethod
    def load(cls, folder: Location) -> "Catalogue":
        """Format 1 has only titles, and its stage `titles` keeps them in one file."""
        about = file.read_json() if (file := folder / _ABOUT).exists() else {}
        file = folder / "titles.parquet"
        table = (file if file.exists() else folder / "items" / shard_file(0)).read_table()
        return cls(table, about.get("roles", {}), about.get("parents", {}), about.get("listed"))

    @classmethod
    def empty(cls) -> "Catalogue":
        return cls(pa.schema({"item": pa.string(), "title": pa.string()}).empty_table(), {}, {})

    @staticmethod
    def is_in(folder: Location) -> bool:
        return (folder / _ABOUT).exists()

    def save(self, folder: Location) -> None:
        (folder / "items" / shard_file(0)).write_table(self.table)
        about = {"roles": self.roles, "parents": self.parents, "listed": self.listed}
        (folder / _ABOUT).write_json(about)

    @property
    def items(self) -> list[str]:
        return self.table["item"].to_pylist()

    def with_items(self, first: Iterable[str] | pa.Array) -> "Catalogue":
        """With those items first, also where it has no row for them."""
        first = first if isinstance(first, pa.Array) else pa.array(list(first), pa.string())
        both = first.cast(pa.string()), self.table["item"].cast(pa.string()).combine_chunks()
        items = pc.unique(pa.concat_arrays(both))
        table = self.table.take(pc.index_in(items, self.table["item"]))
        return self._replace(table=table.set_column(0, "item", items))

    def grouped(self) -> "Catalogue":
        """A row for each parent: its own cells, and else those of a variant, in stock if any is."""
        table, stock = self.table, self.roles.get("stock")
        parents = pa.array([self.parents.get(item, item) for item in self.items], pa.string())
        cells = table[stock].to_pylist() if stock else [None] * len(table)
        keys = zip(pc.not_equal(parents, table["item"]).to_pylist(), cells, strict=True)
        places = [(is_variant, not is_in_stock(cell)) for is_variant, cell in keys]
        order = pa.array(sorted(range(len(table)), key=places.__getitem__), pa.int64())
        return self._replace(
            table=_merged(table.set_column(0, "item", parents).take(order), "first")
        )


def read_catalogue(source: Source) -> tuple[Catalogue, dict[str, Any]]:
    """Also counts. Of a product's several rows, each column's last value holds, but any stock."""
    with Rows.of(source, "items", source.refuse, "auto") as rows:
        described = not rows.candidates.keys().isdisjoint(ATTRIBUTES)
        rows.require(["item", *["title"] * (not described)], ("title", "parent", *ATTRIBUTES))
        roles = ("item", "title", "parent", *ATTRIBUTES)
        columns = {role: name for role in roles if (name := rows.first_filled(role))}
        ids = Identities(columns["item"], "thing")
        batches = [{n: b.kept(n) for n in rows.header} for b in rows.batches(rows.header)]
    nothing = pa.array([], pa.large_string())
    cells = {n: pa.concat_arrays([nothing, *(b[n] for b in batches)]) for n in rows.header}
    ids.survey(cells[ids.column])
    ids.settle(str(source), flag("item", "NAME"))
    items = ids.read(cells[ids.column])
    titles = cells[columns["title"]] if "title" in columns else pa.repeat("", len(items))
    names = {
        name: f"input_{name}" if name.lower() in ("item", "title") else name
        for name in rows.header
        if name not in (ids.column, columns.get("title"))
    }
    table = {"item": items, "title": mapped(titles, lambda t: " ".join(decoded(t).split()))}
    table |= {new: cells[name] for name, new in names.items()}
    table = {n: pc.if_else(pc.equal(c, ""), None, c).cast(pa.string()) for n, c in table.items()}
    whole = pa.table(table).filter(pc.field("item").is_valid())
    merged = _merged(whole, "last")
    for place, name in list(enumerate(merged.column_names))[2:]:
        merged = merged.set_column(place, name, _typed(merged[name]))
    known = {role: names[columns[role]] for role in ATTRIBUTES if columns.get(role) in names}
    if stock := known.get("stock"):
        values = pc.unique(whole[stock].drop_null()).to_pylist()
        stocked = pa.array(filter(is_in_stock, values), pa.string())
        best = _merged(whole.select(["item", stock]).filter(pc.field(stock).isin(stocked)), "last")
        best = best[stock].take(pc.index_in(merged["item"], best["item"]))
        place = merged.column_names.index(stock)
        merged = merged.set_column(
            place, stock, pc.coalesce(best.cast(merged[stock].type), merged[stock])
        )
        if unknown := [value for value in values if is_in_stock(value) is None]:
            rows.remarks.warn(
                "in_stock= passes no product whose stock is neither a number nor a known word",
                f"'{unknown[0][:80]}'",
            )
    parents = _parents(cells, rows.candidates["item"], columns.get("parent"))
    warnings = rows.remarks.warnings + ids.warnings
    if nameless := pc.equal(items, "").true_count:
        warnings.append(f"{nameless:,} rows have no id in {ids.column}, and are left out")
    counts = {
        "columns": columns,
        "other_items": [n for n in rows.candidates["item"] if n not in columns.values()],
        "where": rows.where,
        "warnings": warnings,
        "products": len(merged),
        "titles": len(merged) - merged["title"].null_count,
    }
    return Catalogue(merged, known, parents), counts


def is_in_stock(cell: object) -> bool | None:
    """None where the cell does not say."""
    text = "" if cell is None else str(cell).rpartition("/")[2]  # schema.org gives a link
    for verdict, words in ((False, "out_of_stock"), (True, "in_stock")):
        if re.match(VOCABULARY[words], plain(comparable(text))):
            return verdict and (amount(text) or 1) > 0
    found = re.search(r"-?\d+(\.\d+)?", text)
    return float(found[0]) > 0 if found else None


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


def _parents(cells: Mapping[str, pa.Array], ids: list[str], column: str | None) -> dict[str, str]:
    """Under each of a variant's ids, as reviews may use any."""
    parents = mapped(cells[column], parent_of).to_pylist() if column else []
    pairs = (zip(cells[name].to_pylist(), parents, strict=False) for name in ids)
    found = {canonical(own): of for some in pairs for own, of in some if own and of}
    return {own: of for own, of in found.items() if own != of}


def _merged(table: pa.Table, which: str) -> pa.Table:
    """A row for each item, with the `first` or `last` value of each column."""
    names = table.column_names
    rows = table.group_by("item", use_threads=False).aggregate([(n, which) for n in names[1:]])
    rows = rows.select(["item", *(f"{name}_{which}" for name in names[1:])]).rename_columns(names)
    return rows.take(pc.index_in(pc.unique(table["item"]), rows["item"]))


def _typed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers and flags, where nothing of any cell is lost."""
    for pattern, kind in _TYPES.items():
        if pc.all(pc.match_substring_regex(cells, f"^(?:{pattern})$")).as_py():
            return cells.cast(kind)
    return cells
