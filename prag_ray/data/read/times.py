"""Times as people write them, as milliseconds since 1970 in UTC."""

import re
from collections import Counter
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser, tz

from prag_ray.data.read.columns import VOCABULARY
from prag_ray.data.storage.tables import matches
from prag_ray.errors import UserError

SHEET_DAY = r"[345]\d{4}(\.\d*)?"  # a spreadsheet's date from 1982 to 2064
SHEET_1970, DAY = 25569, 86_400_000

_NUMBER = r"\d{1,19}(\.\d*)?"
_COMPACT_DATE = r"(19|20)\d\d[01]\d[0-3]\d(\.0+)?"
_COMPACT_TIME = r"(19|20)\d\d[01]\d[0-3]\d[0-2]\d[0-5]\d[0-5]\d"
_YEAR_LAST = r"^(?P<first>\d\d?)[./ -](?P<second>\d\d?)[./ ,-]+\d{2,4}\b"
_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,3}0{0,3})?)?Z?)?"
_UNIX_LENGTHS = (10, 13, 16, 19)  # digits, of which no date is made
_UNIX = 1e8  # from here a number is a time of 1973 or later, and hardly a counter
#: dateutil reads "GMT+2" as POSIX does, as two hours behind. JavaScript adds the zone's name.
_OFFSET = re.compile(r"\(?(?:GMT|UTC) ?([+-]\d\d?)(?::?(\d\d))?\)?(?: \([^()]*\))?$")
_ZONE = re.compile(r"(?<=[\dMm])\s+\(?(?![AP]M\b)([A-Z]{2,5}|[A-Z]\w+/[\w/+-]+)\)?(?=(?: \d{4})?$)")


class Clock:
    """Reads one file's times. Its other dates say whether 01/02/2024 is in January, and its other
    numbers whether 45335 is a spreadsheet's day or a counter.
    """

    def __init__(self, file: str, order: str) -> None:
        self._file = file
        self._given = set() if order == "auto" else {order}
        #: What the survey has found: an order, a counter, and a date that is in doubt.
        self.signs = Counter[tuple[str, str]]()
        self.unknown_zones = Counter[str]()

    def survey(self, cells: pa.Array | pa.ChunkedArray) -> None:
        """Every cell is shown here before any is read."""
        digits = _digits(cells)
        small = cells.filter(~digits | (np.asarray(pc.binary_length(cells)) <= 8))
        small = small.filter(matches(small, r"\d{1,8}(\.\d*)?"))
        if not matches(small, f"{_COMPACT_DATE}|{SHEET_DAY}|[0.]+").all():
            self.signs["counter", ""] = 1
        dates = cells.filter(~digits)
        dates = pc.unique(dates.filter(pc.match_substring_regex(dates, _YEAR_LAST)))
        parts = pc.extract_regex(dates, _YEAR_LAST)
        first, second = (np.asarray(parts.field(n).cast(pa.int64())) for n in range(2))
        if (first > 12).any():
            self.signs["order", "day-first"] = 1
        if ((second > 12) & (first <= 12)).any():
            self.signs["order", "month-first"] = 1
        doubtful = dates.filter((np.maximum(first, second) <= 12) & (first != second))
        if len(doubtful) and not self._found("doubt"):
            self.signs["doubt", doubtful[0].as_py()] = 1

    def read(self, cells: pa.Array | pa.ChunkedArray) -> np.ndarray:
        """NaN where a cell is no time."""
        orders, counts = self._given or self._found("order"), bool(self._found("counter"))
        if self._found("doubt") and len(orders) != 1:
            raise UserError(
                f"{self._file}: the date {self._found('doubt')[0]} may have its day or its month "
                "first. Add --set data.dates=day-first or --set data.dates=month-first."
            )
        times, day_first = np.full(len(cells), np.nan), "day-first" in orders
        numeric = _digits(cells) & np.isin(pc.binary_length(cells), _UNIX_LENGTHS)
        dates = _COMPACT_TIME if counts else f"{_COMPACT_DATE}|{_COMPACT_TIME}"
        numeric[~numeric] = matches(rest := cells.filter(~numeric), _NUMBER) & ~matches(rest, dates)
        numbers = np.asarray(cells.filter(numeric).cast(pa.float64()))
        unit = 1000.0 ** (1 - np.searchsorted([1e11, 1e14, 1e17], numbers, "right"))
        sheet = (numbers > 0) & (numbers < _UNIX) & (not counts)
        times[numeric] = np.where(sheet, np.rint((numbers - SHEET_1970) * DAY), numbers * unit)
        iso = ~numeric
        iso[iso] = matches(cells.filter(iso), _ISO)
        try:
            local = pc.utf8_rtrim(cells.filter(iso), "Z").cast(pa.timestamp("us"))
            times[iso] = np.asarray(local.cast("int64")) / 1e3
        except pa.ArrowInvalid:  # such as the 30th of February
            iso[:] = False
        others = pc.unique(rest := cells.filter(~numeric & ~iso))
        read = np.array([self._one(cell, day_first) for cell in others.to_pylist()], float)
        times[~numeric & ~iso] = read[np.asarray(pc.index_in(rest, others))]
        return times

    def read_all(self, cells: pa.Array | pa.ChunkedArray) -> np.ndarray:
        self.survey(cells)
        return self.read(cells)

    @property
    def warnings(self) -> list[str]:
        zones = ", ".join(sorted(self.unknown_zones))
        return [f"the zone {zones} is unknown, so it is taken as UTC. Write offsets"] * bool(zones)

    def _found(self, kind: str) -> list[str]:
        return [value for of, value in self.signs if of == kind]

    def _one(self, cell: str, day_first: bool) -> int | None:
        zone, cell = None, re.sub(r"^(\d{8})\.0+$", r"\1", cell)
        if found := _ZONE.search(cell):
            cell, zone = cell[: found.start()] + cell[found.end() :], _zone(found[1])
            self.unknown_zones.update([] if zone else [found[1]])
        day_first = day_first and bool(re.match(_YEAR_LAST, cell))
        if not (time := _parsed(_OFFSET.sub(_as_offset, cell), day_first)):
            return None
        try:
            return round(time.replace(tzinfo=time.tzinfo or zone or UTC).timestamp() * 1000)
        except (ValueError, OverflowError):
            return None


def _digits(cells: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return np.asarray(pc.ascii_is_decimal(cells), bool)


def _as_offset(found: re.Match[str]) -> str:
    return f"{found[1][0]}{found[1][1:]:0>2}{found[2] or '00'}"


@lru_cache(maxsize=256)
def _zone(name: str) -> tzinfo | None:
    if name in VOCABULARY["zones"]:
        return timezone(timedelta(hours=VOCABULARY["zones"][name]))
    return tz.gettz(name) if "/" in name else None


@lru_cache(maxsize=16384)
def _parsed(cell: str, day_first: bool) -> datetime | None:
    try:
        return datetime.fromisoformat(cell if len(cell) == 8 or not cell.isdigit() else "")
    except ValueError:
        try:
            return parser.parse(cell, dayfirst=day_first, default=datetime(1970, 1, 1))
        except (ValueError, OverflowError):
            return None
