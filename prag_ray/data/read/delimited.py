"""CSV, TSV and spreadsheets."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, time, timedelta
from itertools import islice
from pathlib import Path

import duckdb
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from prag_ray.data.read.columns import is_recbole, roles
from prag_ray.data.read.layouts import YOOCHOOSE, YOOCHOOSE_COLUMNS
from prag_ray.data.read.streams import MAX_ROW, Reading, Stream, Unreadable
from prag_ray.data.storage.tables import BATCH_ROWS, scratch_database

TITLE_LINES = 30
SEPARATORS = ",;\t|"
KEYS = {"item", "user", "review_id", "evidence", "pair"}  # every table has one

_TOO_LONG = (
    f"a row is over {MAX_ROW:,} bytes. Remove it, or close the quotation mark that it opens."
)
_BROKEN = """SELECT line, any_value(csv_line), bool_or(error_type::text LIKE 'LINE SIZE%')
             FROM reject_errors GROUP BY line ORDER BY line"""


def read_csv(path: Path, reading: Reading) -> Stream:
    """`path` holds UTF-8 with Unix line ends."""
    with path.open(encoding="utf-8") as file:
        lines = [file.readline(MAX_ROW) for _ in range(TITLE_LINES)]
    if max(map(len, lines)) == MAX_ROW:
        raise Unreadable(_TOO_LONG)
    # DuckDB's own guess takes a title for the header once bad rows are allowed.
    known = [_known(re.split(f"[{SEPARATORS}]", line[:20_000]), reading) for line in lines]
    above = known.index(max(known))
    separator = max(SEPARATORS, key=lines[above].count)
    quote = "" if is_recbole(lines[above]) else '"'
    bare = not max(known) and YOOCHOOSE.match(lines[0])

    def rows(database: duckdb.DuckDBPyConnection) -> pa.RecordBatchReader:
        return database.read_csv(
            str(path),
            all_varchar=True,
            header=not bare,
            names=YOOCHOOSE_COLUMNS if bare else None,
            skiprows=above,
            delimiter=separator,
            quotechar=quote,
            escapechar=quote,
            comment="",
            store_rejects=True,
            max_line_size=MAX_ROW,
            buffer_size=4 * MAX_ROW,
        ).to_arrow_reader(BATCH_ROWS)

    def batches() -> Iterator[pa.RecordBatch]:
        with _database(reading) as database:
            yield from rows(database)
            for line, content, long in database.execute(_BROKEN).fetchall():
                if long:
                    raise Unreadable(_TOO_LONG)
                if content.strip(",;\t \n"):
                    reading.reject(line, "fields do not match the header", content.strip("\n"))

    with _database(reading) as database:
        return Stream(rows(database).schema, batches)


@contextmanager
def _database(reading: Reading) -> Iterator[duckdb.DuckDBPyConnection]:
    try:
        with scratch_database(reading.scratch) as database:
            yield database
    except (duckdb.Error, OSError) as error:
        if "Maximum line size" in str(error):
            raise Unreadable(_TOO_LONG) from None
        raise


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
    found = roles(cells, reading.columns)
    return len(found) if KEYS & found.keys() else 0


def _cell(value: str | float | date | time | timedelta) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).replace("\r\n", "\n").replace("\r", "\n")
