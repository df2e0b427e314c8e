"""Times as people write them, as milliseconds since 1970 in UTC."""

import re
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from prag_ray.errors import UserError

_NUMBER = re.compile(r"\d{1,19}(\.\d*)?")
_COMPACT_DATE = r"(19|20)\d\d[01]\d[0-3]\d"
_YEAR_LAST = re.compile(r"(\d\d?)[./ -](\d\d?)[./ ,-]+\d{2,4}\b")
_SHEET_DAY = re.compile(r"[345]\d{4}(\.\d*)?")  # a spreadsheet's date from 1982 to 2064
_SHEET_1970, _DAY = 25569, 86_400_000


class Clock:
    """Reads one file's times. Whether 01/02/2024 is in January follows from its other dates."""

    def __init__(self, file: str, order: str) -> None:
        self._file = file
        self._orders = set() if order == "auto" else {order}
        self._given = order != "auto"
        self._doubtful, self._only_sheet_days = "", True

    def read(self, cell: str) -> tuple[int | None, int | None]:
        """The usual reading, and the other: day first, or in a spreadsheet's days.

        They are None where the cell is no time.
        """
        time = _milliseconds(cell := cell.strip(), False)
        if _SHEET_DAY.fullmatch(cell):
            return time, round((float(cell) - _SHEET_1970) * _DAY)
        self._only_sheet_days &= time is None
        if not (match := _YEAR_LAST.match(cell)):
            return time, time
        first, second = int(match[1]), int(match[2])
        if max(first, second) > 12 and not self._given:
            self._orders.add("day-first" if first > 12 else "month-first")
        elif first != second:
            self._doubtful = cell
        return time, _milliseconds(cell, True)

    def read_all(self, cells: pa.ChunkedArray) -> np.ndarray:
        """A whole column, with NaN where a cell is no time.

        Numbers share one unit, and are dates only if all are, so a counter keeps its order.
        """
        numeric, compact, sheet = (
            np.asarray(pc.match_substring_regex(cells, f"^{pattern}$"))
            for pattern in (_NUMBER.pattern, _COMPACT_DATE, _SHEET_DAY.pattern)
        )
        numeric = numeric & (numeric != compact).any() & (numeric != sheet).any()
        times = np.empty(len(cells))
        counts = cells.filter(numeric).cast(pa.float64()).to_numpy()
        unit = 1000.0
        while len(counts) and np.median(counts) * unit >= 1e14:
            unit /= 1000
        times[numeric] = np.where(counts * unit < 1e15, counts * unit, np.nan)
        others = cells.filter(~numeric).combine_chunks().dictionary_encode()
        both = np.array([self.read(cell) for cell in others.dictionary.to_pylist()], float)
        times[~numeric] = both.reshape(-1, 2)[others.indices.to_numpy(), int(self.prefers_other())]
        return times

    def prefers_other(self) -> bool:
        """Which of `read`'s answers holds, once every cell has been read."""
        if self._doubtful and len(self._orders) != 1:
            raise UserError(
                f"{self._file}: the date {self._doubtful} may have its day or its month first. "
                "Add --set data.dates=day-first or --set data.dates=month-first."
            )
        return "day-first" in self._orders or self._only_sheet_days


@lru_cache(maxsize=16384)
def _milliseconds(cell: str, day_first: bool) -> int | None:
    try:
        time = datetime.fromisoformat(cell if len(cell) == 8 or not cell.isdigit() else "")
    except ValueError:
        if _NUMBER.fullmatch(cell):
            count = float(cell) * 1000
            while count >= 1e14:  # later than the year 5000, so the unit is finer than a second
                count /= 1000
            return round(count)
        try:
            time = parser.parse(cell, dayfirst=day_first, default=datetime(1970, 1, 1))
        except (ValueError, OverflowError):
            return None
    return round(time.replace(tzinfo=time.tzinfo or UTC).timestamp() * 1000)
