"""CSV, TSV and spreadsheets."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from datetime import date, time, timedelta
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from typing import AnyStr

import pyarrow as pa
import pyarrow.csv as pcsv
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from prag_ray.data.read.columns import VOCABULARY, candidates, is_recbole, roles
from prag_ray.data.read.quotes import Rows
from prag_ray.data.read.streams import MAX_ROW, TOO_LONG, Reading, Stream, Unreadable
from prag_ray.data.storage.tables import BATCH_ROWS

TITLE_LINES = 30
SAMPLE_LINES = 500
SEPARATORS = ",;\t|"
KEYS = {"item", "user", "review_id", "evidence", "pair"}  # every table has one

#: Where a header has none of the usual separators, these are read as tabs.
_RARE = [re.compile("::"), re.compile(r"(?<=\S) +(?=\S)")]


def read_csv(path: Path, reading: Reading) -> Stream:
    """`path` holds UTF-8 with Unix line ends. Arrow reads a copy in which every row is sound."""
    sound, broken = reading.scratch / "sound", reading.scratch / "broken"
    with (
        path.open(encoding="utf-8") as file,
        sound.open("w", encoding="utf-8", newline="") as out,
        broken.open("w") as aside,
    ):
        lines = _from_header(map(_limited, iter(partial(file.readline, MAX_ROW), "")), reading)
        top = list(islice(lines, SAMPLE_LINES))
        header = top[0][1]
        separator, quoting = max(SEPARATORS, key=header.count), not is_recbole(header)
        rows = Rows(separator, [line for _, line in top], quoting)
        records = rows.of(chain(top, lines), reading.remarks)
        repeats = {mark + header.strip("\n") + end for mark in ("", "\ufeff") for end in ("", "\n")}
        writer = csv.writer(out, delimiter=separator, quoting=csv.QUOTE_ALL, lineterminator="\n")
        _, header, names = next(records)
        schema = pa.schema(dict.fromkeys(_distinct(names or rows.cells(header)), pa.string()))
        block, filled = 2**20, False
        for number, text, cells in records:
            if len(text) > block / 16:  # room for any encoding, and for doubled quotation marks
                block = max(block, 4 * len(_limited(text.encode())))
            if text in repeats or text == "\n":
                continue
            filled |= cells != []
            if cells is None and (quoting or '"' not in text):
                out.write(text)
            elif cells != []:
                writer.writerow(cells or rows.cells(text))
            elif text.strip(",;\t \n"):
                aside.write(json.dumps([number, text.strip("\n")]) + "\n")
    path.unlink()
    options = (
        pcsv.ReadOptions(use_threads=False, block_size=block, column_names=schema.names),
        pcsv.ParseOptions(delimiter=separator, newlines_in_values=True),
        pcsv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True),
    )

    def batches() -> Iterator[pa.RecordBatch]:
        for batch in pcsv.open_csv(str(sound), *options) if filled else ():
            yield from pa.table(batch).to_batches(BATCH_ROWS)
        with broken.open("r+") as aside:
            for number, text in map(json.loads, aside):
                reading.reject(number, "fields do not match the header", text)
            aside.truncate(0)

    return Stream(schema, batches)


def _distinct(header: list[str]) -> list[str]:
    names, seen = list[str](), set[str]()
    for place, cell in enumerate(header):
        name = stem = cell.strip() or f"column{place:0{len(str(len(header) - 1))}}"
        for number in count(1):
            if name.lower() not in seen:
                break
            name = f"{stem}_{number}"
        names.append(name)
        seen.add(name.lower())
    return names


def _limited(line: AnyStr) -> AnyStr:
    if len(line) >= MAX_ROW:
        raise Unreadable(TOO_LONG)
    return line


def _from_header(lines: Iterator[str], reading: Reading) -> Iterator[tuple[int, str]]:
    """The numbered lines, without any title above the header."""
    top = list(islice(lines, TITLE_LINES))
    first = next((line for line in top if line.strip()), "")
    if not first:
        raise Unreadable("the file is empty. Export it again.")
    if re.match(r'\s*(?:\[\s*)?\{\s*"[^"]+"\s*:', first):
        raise Unreadable("this is JSON. End its name with .jsonl or .json.")
    known = [_known(re.split(f"[{SEPARATORS}]", line[:20_000]), reading) for line in top]
    above = known.index(max(known)) if max(known) else top.index(first)
    numbered: Iterator[tuple[int, str]] = enumerate(chain(top[above:], lines), above + 1)
    header = top[above]
    headless = (h["columns"].split() for h in VOCABULARY["headless"] if re.match(h["line"], header))
    names: list[str] = [] if max(known) else next(headless, [])
    for rare in () if max(known) or any(s in header for s in SEPARATORS) else _RARE:
        if rare.search(header) and (names or _known(rare.split(header[:20_000]), reading) > 1):
            numbered = map(partial(_with_tabs, rare), numbered)
            header = rare.sub("\t", header)
            break
    separator = max(SEPARATORS, key=header.count)
    if names:
        names += [f"column{n}" for n in range(len(names), header.count(separator) + 1)]
        return chain([(0, separator.join(names) + "\n")], numbered)
    if not max(known) and re.search(
        rf"(?:^|[{SEPARATORS}:])[\d.:TZ -]+(?:[{SEPARATORS}:]|$)", header
    ):
        raise Unreadable(
            "its first line is no header. Put a line above it that names each column, such as "
            "item and user, and part all cells with commas, semicolons, tabs or bars."
        )
    return numbered


def _with_tabs(separator: re.Pattern[str], line: tuple[int, str]) -> tuple[int, str]:
    return line[0], separator.sub("\t", line[1])


def read_sheet(path: Path, reading: Reading) -> Stream:
    """The one sheet with the best header, as if it had been saved as CSV."""
    if not (sheets := _sheets(path)):
        raise Unreadable("the workbook is empty. Export it again.")
    tops = ([list(map(_cell, row)) for row in islice(s.iter_rows(), TITLE_LINES)] for s in sheets)
    known = [max(_known(row, reading) for row in top) for top in tops]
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


def _known(cells: Sequence[str], reading: Reading) -> int:
    """How much the cells look like a header."""
    found = set(roles(cells, reading.columns))
    if reading.table:
        found |= set(candidates(cells, reading.columns, reading.table))
    return len(found) if KEYS & found else 0


def _cell(value: str | float | date | time | timedelta) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).replace("\r\n", "\n").replace("\r", "\n")
