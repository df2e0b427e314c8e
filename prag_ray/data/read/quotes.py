"""Tells quotation marks that enclose a cell from those that are part of its text.

Many tools write no quoting at all. A CSV parser then takes the mark in `"Non-stick` to open a
cell, and reads every row up to the next mark as that cell's text.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import pairwise

from prag_ray.data.read.streams import MAX_ROW, TOO_LONG, Remarks, Unreadable

SURE = 20  # properly quoted lines, from which a file is trusted

_INNER = r'[^"]*+(?:""[^"]*+)*+'
_NUMBER = re.compile(r"[-+$€£]?\d[\d\s.,:/TZ+-]*(?:UTC|[AP]M)?")
_CODE = re.compile(r"\S*\d\S*")

#: A row's first line number, its text, and its cells where they are not simply the text's.
#: Those are empty where they do not match the header.
Record = tuple[int, str, list[str] | None]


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
        clean, inside = [], False
        for line in sample:
            clean += [line] if not inside and self._clean.fullmatch(line) else []
            inside = bool(self._open.fullmatch('"' * inside + line))
        rows = [self.cells(line) for line in clean if line != sample[0]]
        self._seen = [{row[n].strip() for row in rows} - {""} for n in range(self._width)]
        #: Lines that show the file's writer to quote as it should.
        self._proofs = sum('""' in line or line.count(separator) >= self._width for line in clean)
        self._proofs += SURE * ('"' in sample[0])

    def of(self, lines: Iterator[tuple[int, str]], remarks: Remarks) -> Iterator[Record]:
        waiting = deque[tuple[int, str]]()

        def following() -> tuple[int, str] | None:
            return waiting.popleft() if waiting else next(lines, None)

        while numbered := following():
            number, line = numbered
            if not self._quoting or '"' not in line:
                fits = line.count(self._separator) == self._width - 1
                yield number, line, None if fits else self._fitted(self._plain(line))
                continue
            if self._clean.fullmatch(line):
                yield number, line, None
                continue
            held, probe, size = [numbered], line, len(line)
            while self._open.fullmatch(probe) and size <= MAX_ROW and (more := following()):
                held.append(more)
                probe, size = f'"{more[1]}', size + len(more[1])
            texts = [text for _, text in held]
            if size > MAX_ROW and not self._has_full_line(texts[1:]):
                raise Unreadable(TOO_LONG)
            if len(held) > 1 and self._whole.fullmatch(text := "".join(texts)):
                cells = self.cells(text)
                if self._is_one_row(cells, texts, number, remarks):
                    self._proofs += 1
                    yield number, text, self._fitted(cells)
                    continue
                remarks.note_merged(cells, self._alone(line))
            waiting.extendleft(reversed(held[1:]))
            yield number, line, self._alone(line)

    def cells(self, text: str) -> list[str]:
        return self._cells(text, self._strict)

    def _alone(self, line: str) -> list[str]:
        readings = self.cells(line), self._cells(line, self._loose)
        return next(filter(None, map(self._fitted, (*readings, self._plain(line)))), [])

    def _is_one_row(self, cells: list[str], lines: list[str], at: int, remarks: Remarks) -> bool:
        """Whether the line breaks between two marks are a text's, and do not end rows."""
        if not self._fitted(cells):
            return self._proofs >= SURE and not self._has_full_line(lines[1:])
        if self._proofs >= SURE and not self._has_full_line(lines[:1]):
            return True
        likeness = [*self._breaks(cells[: self._width]), *self._starts(lines[1:], cells[0])]
        if not likeness:
            return True
        score = sum(likeness)
        if self._proofs >= SURE:
            score, needed, doubted = max(likeness), 3, False
        elif self._proofs or any('"' in cell for cell in cells):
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
            after = self._width - 1 - column
            for one, next_ in pairwise(re.split("\n+", cell)):
                tail, head = self._plain(one), self._plain(next_)
                if len(tail) > after and len(head) > column:
                    row = [*head[:column], "", *tail[len(tail) - after :]]
                    yield sum(map(_likeness, row, self._seen, cells))

    def _starts(self, lines: list[str], own: str) -> Iterator[float]:
        """A doubt, too small to split a row, if a line starts as rows do."""
        firsts = (self._plain(line)[0] for line in lines if self._separator in line)
        seen, own = self._seen[0], own.strip() * ("\n" not in own)
        if any(_likeness(first, seen, own) > 0 or not (seen or own) for first in firsts):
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


def _likeness(cell: str, seen: set[str], own: str) -> int:
    """1 if the cell is plainly one of its column, and −1 if it is plainly not."""
    if not (cell := cell.strip()):
        return 0
    if cell in seen or cell == own.strip():
        return 1
    others = [*seen, own.strip()]
    for shape in (_NUMBER, _CODE):
        if any(others) and all(map(shape.fullmatch, filter(None, others))):
            return 1 if shape.fullmatch(cell) else -1
    return 0
