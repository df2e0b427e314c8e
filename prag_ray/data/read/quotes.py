"""Tells quotation marks that enclose a cell from those that are part of its text.

Many tools write no quoting at all. A CSV parser then takes the mark in `"Non-stick` to open a
cell, and reads every row up to the next mark as that cell's text.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from prag_ray.data.read.streams import MAX_ROW, TOO_LONG, Remarks, Unreadable
from prag_ray.data.storage.tables import matches

SURE = 20  # properly quoted lines, from which a file is trusted

_WIDEST = 1000  # columns that RE2 can count
_INNER = r'[^"]*+(?:""[^"]*+)*+'
_NUMBER = re.compile(r"[-+$€£]?\d[\d\s.,:/TZ+-]*(?:UTC|[AP]M)?")
_BREAKS = re.compile("\n+")
_CODE = re.compile(r"\S*\d\S*")

#: A row's lines, and its cells where they are not simply those that a CSV parser finds.
#: Those are empty where they do not match the header.
Record = tuple[list[str], list[str] | None]


class Rows:
    """`sample` holds the file's first lines, from its header."""

    def __init__(self, separator: str, sample: Sequence[str], quoting: bool) -> None:
        s = re.escape(separator)
        bare, quoted = rf'(?! *")[^{s}\n]*+', rf' *"{_INNER}" *'
        self._separator, self._quoting = separator, quoting
        self._open = re.compile(rf'(?:(?:{quoted}|{bare}){s})*+ *"{_INNER}')
        self._whole = re.compile(rf"(?:{quoted}|{bare})(?:{s}(?:{quoted}|{bare}))*+\n?")
        self._strict = re.compile(rf'{s}(?: *"({_INNER})" *(?={s}|\Z)|([^{s}]*))')
        self._loose = re.compile(rf'{s}(?:"(.*?)(?<!\\)"(?={s}|\Z)|([^{s}]*))')
        self._width = len(self.cells(sample[0]))
        cell = rf'(?:"{_INNER}"|{bare})'
        self._clean = re.compile(rf"{cell}(?:{s}{cell}){{{self._width - 1}}}\n?")
        #: For RE2: cells on one line, of which none needs a second look.
        self._simple = rf'(?:"[^"]*(?:""[^"]*)*"|[^"{s}\n]*)' if quoting else rf'[^"{s}\n]*'
        clean, inside = [], False
        for line in sample:
            clean += [line] if not inside and self._clean.fullmatch(line) else []
            inside = bool(self._open.fullmatch('"' * inside + line))
        rows = [self.cells(line) for line in clean if line != sample[0]]
        self._seen = [_Seen.of(row[n] for row in rows) for n in range(self._width)]
        #: Lines that show the file's writer to quote as it should.
        self.proofs = sum('""' in line or line.count(separator) >= self._width for line in clean)
        self.proofs += SURE * ('"' in sample[0])

    def is_clean(self, line: str) -> bool:
        """Whether it is a whole row, as a CSV parser reads it."""
        if '"' not in line:
            return line.count(self._separator) == self._width - 1
        return self._quoting and bool(self._clean.fullmatch(line))

    def are_clean(self, lines: pa.Array) -> np.ndarray:
        """The same for many lines in bytes, where False means that it takes a closer look."""
        if self._width > _WIDEST:
            return np.zeros(len(lines), bool)
        return matches(lines, re.escape(self._separator).join([self._simple] * self._width) + "\n")

    def record(self, lines: Iterator[str], number: int, remarks: Remarks) -> Record:
        """The row that starts with the first of `lines`. More may be looked at than it takes."""
        if self.is_clean(line := next(lines)):
            return [line], None
        if not self._quoting or '"' not in line:
            return [line], self._fitted(self._plain(line))
        held, probe, size = [line], line, len(line)
        while self._open.fullmatch(probe) and size <= MAX_ROW and (more := next(lines, "")):
            held.append(more)
            probe, size = f'"{more}', size + len(more)
        if size > MAX_ROW and not self._has_full_line(held[1:]):
            raise Unreadable(TOO_LONG)
        clean = len(held) > 1 and self._clean.fullmatch(text := "".join(held))
        if clean and self.proofs >= SURE and text.count(self._separator) < 2 * self._width - 2:
            return held, None  # too few separators for two rows
        if clean or (len(held) > 1 and self._whole.fullmatch(text)):
            cells = self.cells(text)
            if self._is_one_row(cells, held, number, remarks):
                self.proofs += 1
                return held, None if clean else self._fitted(cells)
            remarks.note_merged(cells, self._alone(line))
        return [line], self._alone(line)

    def cells(self, text: str) -> list[str]:
        return self._cells(text, self._strict)

    def _alone(self, line: str) -> list[str]:
        readings = self.cells(line), self._cells(line, self._loose)
        return next(filter(None, map(self._fitted, (*readings, self._plain(line)))), [])

    def _is_one_row(self, cells: list[str], lines: list[str], at: int, remarks: Remarks) -> bool:
        """Whether the line breaks between two marks are a text's, and do not end rows."""
        if not self._fitted(cells):
            return self.proofs >= SURE and not self._has_full_line(lines[1:])
        if self.proofs >= SURE and not self._has_full_line(lines[:1]):
            return True
        if self.proofs >= SURE:
            return all(likeness < 3 for likeness in self._breaks(cells[: self._width]))
        likeness = [*self._breaks(cells[: self._width]), *self._starts(lines[1:], cells[0])]
        if not likeness:
            return True
        score = sum(likeness)
        if self.proofs or any('"' in cell for cell in cells):
            needed, doubted = 3, max(likeness) > 0
        else:  # a text seldom holds a tab or a bar, and often one comma
            needed, doubted = 0 if self._separator in "\t|" else 1 + (self._width < 3), True
        if score < needed and doubted:
            remarks.warn(
                "a quoted text runs over lines that could be rows",
                f"line {at:,}. If they are, take out the quotation mark that opens it",
            )
        return score < needed

    def _breaks(self, cells: list[str]) -> Iterator[float]:
        """For each line break that has the rest of a row on both sides: how much it looks so."""
        for column, cell in enumerate(cells):
            if "\n" not in cell:
                continue
            after = self._width - 1 - column
            for tail, head in pairwise(map(self._plain, _BREAKS.split(cell))):
                if len(tail) > after and len(head) > column:
                    row = [*head[:column], "", *tail[len(tail) - after :]]
                    yield sum(map(_likeness, row, self._seen, cells))

    def _starts(self, lines: list[str], own: str) -> Iterator[float]:
        """A doubt, too small to split a row, if a line starts as rows do."""
        firsts = (self._plain(line)[0] for line in lines if self._separator in line)
        seen, own = self._seen[0], own.strip() * ("\n" not in own)
        if any(_likeness(first, seen, own) > 0 or not (seen.cells or own) for first in firsts):
            yield 0.5

    def _has_full_line(self, lines: list[str]) -> bool:
        return any(line.count(self._separator) >= self._width - 1 for line in lines)

    def _fitted(self, cells: list[str]) -> list[str]:
        fits = len(cells) >= self._width and not "".join(cells[self._width :]).strip()
        return cells[: self._width] if fits else []

    def _plain(self, line: str) -> list[str]:
        return line.removesuffix("\n").split(self._separator)

    def _cells(self, text: str, pattern: re.Pattern[str]) -> list[str]:
        if not self._quoting:
            return self._plain(text)
        escape = '\\"' if pattern is self._loose else '""'
        found = pattern.findall(self._separator + text.removesuffix("\n"))
        return [bare or quoted.replace(escape, '"') for quoted, bare in found]


class _Seen(NamedTuple):
    """A column's cells in the sample, and the shapes that they all have."""

    cells: set[str]
    shapes: list[re.Pattern[str]]

    @classmethod
    def of(cls, column: Iterable[str]) -> "_Seen":
        cells = set(map(str.strip, column)) - {""}
        return cls(cells, [shape for shape in (_NUMBER, _CODE) if all(map(shape.fullmatch, cells))])


def _likeness(cell: str, seen: _Seen, own: str) -> int:
    """1 if the cell is plainly one of its column, and −1 if it is plainly not."""
    if not (cell := cell.strip()):
        return 0
    if cell in seen.cells or cell == (own := own.strip()):
        return 1
    for shape in seen.shapes:
        if shape.fullmatch(own) if own else seen.cells:
            return 1 if shape.fullmatch(cell) else -1
    return 0
