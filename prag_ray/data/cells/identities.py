"""Ids as they were meant: in one Unicode form, whole after pandas, and never a mere placeholder."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.read.columns import VOCABULARY
from prag_ray.data.storage.tables import blanks, matches, median
from prag_ray.errors import UserError

DAMAGED = 0.01  # the share of rows with ruined ids from which a file is refused

Kind = Literal["thing", "person", "session"]
#: Given a column and the ids to leave out: for each number of rows, how many ids have it.
Sizes = Callable[[str, list[str]], Counter[int]]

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
        #: What the survey has found: counts by name, and the rows of the ids that may be none.
        self.tallies = Counter[str](), Counter[str]()
        self._floats, self._blanked = True, set[str]()
        #: The rows of each placeholder.
        self.placeholders: dict[str, int] = {}
        self.warnings: list[str] = []

    def survey(self, cells: pa.Array) -> None:
        counts, odd = self.tallies
        counts.update(rows=len(cells), blank=int(blanks(cells).sum()))
        ids, rows = pc.value_counts(cells.filter(~_are_plain(cells, self._nobody))).flatten()
        counts["decimals"] += int(matches(ids, r"-?\d+\.\d*[1-9]0*").sum())
        counts["ones"] += int(matches(ids, r"1(\.0+)?").sum())
        suspect = self._are_suspect(ids)
        for id_, n in zip(*(c.filter(suspect).to_pylist() for c in (ids, rows)), strict=True):
            if any(map(self._is_odd, {canonical(id_), canonical(id_, floats=False)})):
                odd[id_] += n

    def settle(self, file: str, mend: str, sizes: Sizes = lambda *_: Counter()) -> None:
        """`mend` is the flag that would do without the column."""
        counts, rows = self.tallies
        self._floats = not counts["decimals"]
        read = {id_: canonical(id_, self._floats) for id_ in rows}
        self._refuse_rounded({read[id_]: n for id_, n in rows.items()}, file, mend)
        doubted = [id_ for id_ in rows if _is_doubted(read[id_])]
        others = cache(partial(sizes, self.column, doubted))
        for id_, clean in read.items():
            if self._is_nobody(clean, rows[id_], others, bool(counts["ones"])):
                self.placeholders[clean] = rows[id_]
                self._blanked.add(id_)

    @property
    def has_gaps(self) -> bool:
        return bool(self.tallies[0]["blank"] or self.placeholders)

    def read(self, cells: pa.Array) -> pa.Array:
        ids = pc.unique(cells.filter(~_are_plain(cells, self._nobody)))
        suspects = ids.filter(self._are_suspect(ids)).to_pylist()
        return replaced(cells, {id_: new for id_ in suspects if (new := self._meant(id_)) != id_})

    def _meant(self, id_: str) -> str:
        if id_ in self._blanked:
            return ""
        clean = canonical(id_, self._floats)
        return id_ if clean == id_ or id_ in self._known else clean

    def _are_suspect(self, ids: pa.Array) -> np.ndarray:
        listed = pc.is_in(ids, pa.array(self._nobody - {""}, ids.type))
        return np.asarray(pc.or_(pc.match_substring_regex(ids, _SUSPECT), listed), bool)

    def _is_odd(self, id_: str) -> bool:
        return id_ in self._nobody or _is_doubted(id_) or bool(_ROUNDED.fullmatch(id_))

    def _is_nobody(
        self, id_: str, rows: int, others: Callable[[], Counter[int]], from_zero: bool
    ) -> bool:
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
        most, typical = (max(sizes), median(sizes)) if (sizes := others()) else (1, 1)
        if often or (id_ == "0" and not from_zero and self._kind == "person"):
            nobody = rows > typical
        elif self._kind == "session" and (from_zero or not sizes):
            nobody = rows >= max(5 * most, 20) and bool(sizes)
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
            if sum(rounded.values()) > DAMAGED * self.tallies[0]["rows"]:
                raise UserError(
                    f"{file}: {cause}. Export the file again, and do not save it from a "
                    f"spreadsheet{f', or add {mend}' if mend else ''}."
                )
            self.warnings.append(f"{cause} ({sum(rounded.values()):,} such rows)")


def _is_doubted(id_: str) -> bool:
    return any(pattern.fullmatch(id_) for pattern in _DOUBTED)


def _are_plain(cells: pa.Array, nobody: Iterable[str]) -> np.ndarray:
    """The common case, which needs no closer look: a number of several digits."""
    plain = np.asarray(pc.ascii_is_decimal(cells), bool) & (np.asarray(pc.binary_length(cells)) > 1)
    return plain & (not any(id_.isdigit() for id_ in nobody))


def parent_of(cell: str) -> str:
    """A product without a parent has 0, or another placeholder."""
    id_ = canonical(cell).removeprefix("id:")
    return "" if _is_doubted(id_) else id_


def replaced(cells: pa.Array, changes: Mapping[str, str]) -> pa.Array:
    if not changes:
        return cells
    return mapped(cells, lambda cell: changes.get(cell, cell))


def mapped(cells: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """`change` is called once for each value."""
    values = pc.unique(cells)
    changed = pa.array(list(map(change, values.to_pylist())), cells.type)
    return changed.take(pc.index_in(cells, values))
