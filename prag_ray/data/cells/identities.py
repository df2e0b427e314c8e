"""Ids as they were meant: in one Unicode form, whole after pandas, and never a mere placeholder."""

import re
import unicodedata
from collections.abc import Callable, Container, Mapping, Sequence
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.read.columns import VOCABULARY
from prag_ray.errors import UserError

DAMAGED = 0.01  # the share of rows with ruined ids from which a file is refused

Kind = Literal["thing", "person", "session"]

_PLACEHOLDERS = {name: re.compile(text) for name, text in VOCABULARY["placeholders"].items()}
_DOUBTED = [pattern for name, pattern in _PLACEHOLDERS.items() if name != "text"]
_INVISIBLE = str.maketrans("\xa0\u202f", "  ", "\u200b\u200e\u200f\u2060\ufeff")
_FLOAT = re.compile(r"(-?\d+)\.0+")
_ROUNDED = re.compile(r"(\d)(?:[.,](\d+))?[eE]\+(\d{2,3})")
_SUSPECT = "|".join([r'[^ -~]|^="|\.0+$|[eE]\+\d+$'] + [f"^(?:{p.pattern})$" for p in _DOUBTED])


def canonical(id_: str, floats: bool = True) -> str:
    """With `floats`, 101.0 is 101."""
    id_ = unicodedata.normalize("NFC", id_.translate(_INVISIBLE)).strip()
    id_ = re.sub(r'^="([^"]*)"$', r"\1", id_)  # so that a spreadsheet keeps its zeros
    if found := _ROUNDED.fullmatch(id_):
        digits, places = found[2] or "", int(found[3])
        if len(digits) >= places and not digits[places:].strip("0"):  # no digit is lost
            return found[1] + digits[:places]
    return found[1] if floats and (found := _FLOAT.fullmatch(id_)) else id_


class Identities:
    """One column of ids. All of it is surveyed before any is read. Nobody's id is read as "".

    `nobody` are placeholders, where `auto` stands for the usual ones. An id that is `known` stays
    as it is written.
    """

    def __init__(
        self,
        column: str,
        kind: Kind,
        nobody: Sequence[str] = ("auto",),
        known: Container[str] = (),
    ) -> None:
        self.column, self._kind, self._known = column, kind, known
        self._nobody, self._usual = set(nobody) - {"auto"}, "auto" in nobody
        self._rows = self.blank = 0
        self._counts: list[pa.Table] = []
        self._changes: dict[str, str] = {}
        #: The rows of each placeholder.
        self.placeholders: dict[str, int] = {}
        self.warnings: list[str] = []

    def survey(self, cells: pa.Array) -> None:
        self._rows += len(cells)
        self.blank += pc.equal(cells, "").true_count
        if self._kind == "thing":  # whose counts decide nothing
            cells = cells.filter(pc.match_substring_regex(cells, rf"{_SUSPECT}|\.\d+$"))
        self._counts.append(pa.Table.from_struct_array(pc.value_counts(cells)))

    def settle(self, file: str, mend: str) -> None:
        """`mend` is the flag that would do without the column."""
        if not self._counts:
            return
        table = pa.concat_tables(self._counts).group_by("values").aggregate([("counts", "sum")])
        table, self._counts = table.filter(pc.field("values") != ""), []
        ids, counts = table["values"], table["counts_sum"].to_numpy()
        floats = not pc.any(pc.match_substring_regex(ids, r"^-?\d+\.\d*[1-9]0*$")).as_py()
        suspect = np.asarray(pc.match_substring_regex(ids, _SUSPECT), bool)
        if self._nobody:
            suspect = suspect | np.asarray(pc.is_in(ids, pa.array(self._nobody, ids.type)), bool)
        rows = dict(zip(ids.filter(suspect).to_pylist(), counts[suspect].tolist(), strict=True))
        read = {id_: canonical(id_, floats) for id_ in rows}
        self._refuse_rounded({read[id_]: n for id_, n in rows.items()}, file, mend)
        doubted = [id_ for id_ in rows if any(p.fullmatch(read[id_]) for p in _DOUBTED)]
        others = counts[~np.asarray(pc.is_in(ids, pa.array(doubted, ids.type)), bool)]
        from_zero = pc.any(pc.match_substring_regex(ids, r"^1(\.0+)?$")).as_py()
        for id_, clean in read.items():
            if self._is_nobody(clean, rows[id_], others, from_zero):
                self.placeholders[clean], self._changes[id_] = rows[id_], ""
            elif clean != id_ and id_ not in self._known:
                self._changes[id_] = clean

    @property
    def has_gaps(self) -> bool:
        return bool(self.blank or self.placeholders)

    def read(self, cells: pa.Array) -> pa.Array:
        return replaced(cells, self._changes)

    def _is_nobody(self, id_: str, rows: int, others: np.ndarray, from_zero: bool) -> bool:
        """A placeholder gathers strangers' rows, so it has more than a real id."""
        if id_ in self._nobody or not self._usual:
            return id_ in self._nobody
        if _PLACEHOLDERS["nothing"].fullmatch(id_):
            return True
        if self._kind == "thing":
            return False
        if _PLACEHOLDERS["nobody"].fullmatch(id_):
            return True
        often = _PLACEHOLDERS["often"].fullmatch(id_)
        if id_ in self._known or not (often or _PLACEHOLDERS["seldom"].fullmatch(id_)):
            return False
        most, typical = (others.max(), np.median(others)) if len(others) else (1, 1)
        if often or (id_ == "0" and not from_zero and self._kind == "person"):
            nobody = rows > typical
        elif self._kind == "session" and (from_zero or not len(others)):
            nobody = rows >= max(5 * most, 20) and len(others) > 0
        else:
            nobody = rows >= 3 * most
        if not nobody and rows > 1 and self._kind == "person":
            self.warnings.append(
                f"'{id_}' in {self.column} is taken for one person, with {rows:,} rows. "
                f"If it marks guests, add --set data.nobody=auto,{id_}"
            )
        return bool(nobody)

    def _refuse_rounded(self, rows: Mapping[str, int], file: str, mend: str) -> None:
        if rounded := {id_: count for id_, count in rows.items() if _ROUNDED.fullmatch(id_)}:
            cause = (
                f"a spreadsheet has damaged the ids in {self.column}: {min(rounded)} has lost its "
                "last digits"
            )
            if sum(rounded.values()) > DAMAGED * self._rows:
                raise UserError(
                    f"{file}: {cause}. Export the file again, and do not save it from a "
                    f"spreadsheet{f', or add {mend}' if mend else ''}."
                )
            self.warnings.append(f"{cause} ({sum(rounded.values()):,} such rows)")


def parent_of(cell: str) -> str:
    """A product without a parent has 0, or another placeholder."""
    id_ = canonical(cell).removeprefix("id:")
    return "" if any(p.fullmatch(id_) for p in _DOUBTED) else id_


def replaced(cells: pa.Array, changes: Mapping[str, str]) -> pa.Array:
    if not changes:
        return cells
    return mapped(cells, lambda cell: changes.get(cell, cell))


def mapped(cells: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """`change` is called once for each value."""
    values = pc.unique(cells)
    changed = pa.array(list(map(change, values.to_pylist())), cells.type)
    return changed.take(pc.index_in(cells, values))
