"""From a record that holds objects and lists to flat rows."""

import json
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from prag_ray.data.read.columns import candidates, names_in, plain, roles
from prag_ray.data.read.streams import Reading, Unreadable

ONE_EACH = "Write one JSON object for each row, on its own line or in one array."
RAW = "prag raw "  # starts the name of a column that keeps an unwrapped object as it stood
DEPTH = 6

_NEEDED = {"reviews": "item user text", "events": "item user session", "items": "item"}

Record = dict[str, Any]


class Unnester:
    """A value inside an object gets a dotted name, if a flag gives it or it is a usual one.

    Rows in a list, such as GA4's items, get the other keys of their record.
    """

    def __init__(self, reading: Reading) -> None:
        self._reading, self._asked = reading, set(map(plain, reading.asked))
        usual = names_in(reading.table).values() if reading.table else ()
        self._wanted = self._asked.union(*usual)
        self._roles = lru_cache(maxsize=256)(lambda *keys: set(roles(keys, reading.columns)))
        self._chosen = lru_cache(maxsize=256)(self._choose)

    def rows(self, record: Record) -> Iterator[Record]:
        if {dict, list}.isdisjoint(map(type, record.values())):
            yield record
            return
        flat = {str(k): cell for k, cell in record.items() if not isinstance(cell, dict | list)}
        inside = dict(_inside(record))
        reached = self._reached(inside)
        if not self._is_a_row(record, flat | reached):
            for path, cells in inside.items():
                if self._holds_rows(path, cells):
                    yield from self._listed(path, cells, self._unwrapped(record, reached))
                    return
        if not flat and not reached:
            raise Unreadable(f"a key holds a whole column, or other nested data. {ONE_EACH}")
        yield self._unwrapped(record, reached)

    def _is_a_row(self, record: Record, cells: Record) -> bool:
        """A review may have a list of replies, and an event one of other items."""
        if not (table := self._reading.table) or table == "items":
            return "text" in self._roles(*cells)
        given = [key for key, cell in cells.items() if cell is not None]
        objects = [str(key) for key, cell in record.items() if isinstance(cell, dict)]
        if table == "reviews":
            objects = [key for key in objects if not any(map(_is_table, record[key].values()))]
            return "text" in self._chosen(*cells, *objects).values()
        return {"item", "time"} <= set(self._chosen(*given).values())

    def _holds_rows(self, path: str, cells: Any) -> bool:
        if not _is_table(cells):
            return False
        keys = [*map(str, cells[0]), *self._reached(dict(_inside({path: cells[0]})), own=False)]
        return bool({"item", "text"} & self._roles(*keys))

    def _listed(self, path: str, cells: list[Any], outer: Record) -> Iterator[Record]:
        own = self._roles(*map(str, cells[0]))
        outer = {
            key: cell
            for key, cell in outer.items()
            if not isinstance(cell, dict | list) and not self._roles(str(key)) & own
        }
        for row in cells:
            row = row if isinstance(row, dict) else {"": row}
            if any(isinstance(cell, dict | list) for cell in row.values()):
                row = self._unwrapped(row, self._reached(dict(_inside(row))))
            dotted = self._reached(dict(_inside({path: row})), own=False) if self._asked else {}
            yield outer | row | dotted

    def _reached(self, inside: Record, own: bool = True) -> Record:
        """Without `own`, only the names that flags give."""
        wanted = self._wanted if own else self._asked
        return {
            path: _bare(cell)
            for path, cell in inside.items()
            if "." in path and plain(path) in wanted and not isinstance(_bare(cell), dict)
        }

    def _unwrapped(self, record: Record, reached: Record) -> Record:
        """An object in a column of ids or texts gives way to what it wraps."""
        row = record | reached
        for key, cell in record.items() if self._reading.table else ():
            if isinstance(cell, dict) and plain(str(key)) in self._wanted:
                row[f"{RAW}{key}"], row[key] = cell, self._within(str(key), cell, row)
        return row

    def _within(self, key: str, cell: Record, row: Record) -> Any:
        role = self._chosen(*map(str, row)).get(key)
        if not isinstance(bare := _bare(cell), dict):
            return bare
        inner = {f"{key}.{name}": _bare(value) for name, value in bare.items()}
        if role and (path := self._best(inner, key, role)):
            return inner[path]
        if role in _NEEDED[self._reading.table or "items"].split() and inner:
            raise Unreadable(
                f"'{key}' holds objects, with {', '.join(inner)[:200]}. Name the right one, "
                f"as in --column {role}={next(iter(inner))}."
            )
        return cell or None

    def _best(self, inner: Record, key: str, role: str) -> str | None:
        usual = names_in(self._reading.table or "items")[role]
        scalars = [path for path, cell in inner.items() if not isinstance(cell, dict | list)]
        named = {plain(p[len(key) :]): p for p in scalars} | {plain(p): p for p in scalars}
        return next((named[name] for name in usual if name in named), None)

    def _choose(self, *keys: str) -> dict[str, str]:
        found = candidates(keys, self._reading.columns, self._reading.table or "items")
        return {names[0]: role for role, names in reversed(found.items())}


def as_text(value: Any) -> str | None:
    if isinstance(value, str):  # JSON can hold half of an emoji, which UTF-8 cannot
        return value if value.isascii() else value.encode(errors="replace").decode()
    if value is None or hasattr(value, "isoformat"):
        return value and value.isoformat()
    return json.dumps(value, default=str, skipkeys=True)


def _inside(
    record: Mapping[Any, Any], above: str = "", depth: int = 0
) -> Iterator[tuple[str, Any]]:
    """Every value with its path. A list of keys and values, as GA4 has, is an object."""
    for key, cell in record.items():
        if isinstance(cell, list) and cell and all(map(_is_entry, cell)):
            cell = {entry["key"]: entry["value"] for entry in cell}
        yield f"{above}{key}", cell
        if isinstance(cell, dict) and depth < DEPTH:
            yield from _inside(cell, f"{above}{key}.", depth + 1)


def _is_table(cell: Any) -> bool:
    return isinstance(cell, list) and bool(cell) and isinstance(cell[0], dict)


def _is_entry(cell: Any) -> bool:
    return isinstance(cell, dict) and cell.keys() == {"key", "value"}


def _bare(cell: Any) -> Any:
    """Without wrappers such as `{"$oid": …}`."""
    while isinstance(cell, dict):
        given = [value for value in cell.values() if value is not None]
        if len(given) > 1:
            break
        cell = given[0] if given else None
    return cell
