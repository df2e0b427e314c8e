"""Spreadsheets."""

import csv
from datetime import date, time, timedelta
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from prag_ray.data.read.delimited import TITLE_LINES, known_roles, read_csv
from prag_ray.data.read.streams import Reading, Stream, Unreadable


def read_sheet(path: Path, reading: Reading) -> Stream:
    """The one sheet with the best header, as if it had been saved as CSV."""
    if not (sheets := _sheets(path)):
        raise Unreadable("the workbook is empty. Export it again.")
    tops = ([list(map(_cell, row)) for row in islice(s.iter_rows(), TITLE_LINES)] for s in sheets)
    known = [max(known_roles(row, reading) for row in top) for top in tops]
    if known.count(max(known)) > 1 and max(known):
        names = ", ".join(s.name for s, n in zip(sheets, known, strict=True) if n == max(known))
        raise Unreadable(f"several sheets hold a table ({names}). Save the right one by itself.")
    with (copy := reading.scratch / "sheet").open("w", encoding="utf-8", newline="") as out:
        rows = sheets[known.index(max(known))].iter_rows()
        csv.writer(out, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return read_csv(copy, reading)


def first_column(path: Path) -> list[str]:
    return [_cell(row[0]) for sheet in _sheets(path) for row in sheet.to_python()]


def _sheets(path: Path) -> list[CalamineSheet]:
    """Those that are not empty."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            return [s for name in book.sheet_names if (s := book.get_sheet_by_name(name)).height]
    except CalamineError as error:
        raise Unreadable(f"cannot be read ({error}). Save it again as .xlsx or CSV.") from None


def _cell(value: str | float | date | time | timedelta) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).replace("\r\n", "\n").replace("\r", "\n")
