"""Which columns say when a row happened: the finest, with its time of day and its zone."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.cells.identities import mapped
from prag_ray.data.cells.rows import Rows
from prag_ray.data.read.columns import VOCABULARY, Table, all_named, candidates, plain
from prag_ray.data.read.times import DAY, SHEET_1970, SHEET_DAY, Clock

SAMPLE = 200

_HOUR = r"^(\d\d?:\d\d(:\d\d(\.\d+)?)?\s*([aApP][mM])?\s*([A-Z]{1,5}|[+-][\d:]+)?|0?\.\d+)$"
_DIGITS = r"^([01]\d|2[0-3])[0-5]\d([0-5]\d)?$"  # as in 0930
_ZONED = r":\d\d(\.\d+)?\s*([aApP][mM])?\s*([+-]\d[\d:]*|Z|[B-OQ-Z][A-Z]+|[AP][A-Z]{2,4})$"


class Moment(NamedTuple):
    time: str
    hour: str | None = None
    zone: str | None = None

    @property
    def columns(self) -> list[str]:
        return [name for name in self if name]

    def cells(self, cells: Mapping[str, pa.Array]) -> pa.Array:
        """As one text for each row."""
        times = cells[self.time]
        if self.hour:
            times = _followed(mapped(times, _as_date), mapped(cells[self.hour], _as_hour))
        if self.zone:
            local = pc.and_not(
                pc.match_substring(times, ":"), pc.match_substring_regex(times, _ZONED)
            )
            zones = mapped(cells[self.zone], lambda zone: VOCABULARY["places"].get(zone, zone))
            local = pc.and_(local, pc.match_substring_regex(zones, r"^([A-Z]+|\S*[/+-]\S+)$"))
            times = pc.if_else(local, _followed(times, zones), times)
        return times


def choose_moment(rows: Rows, table: Table) -> Moment | None:
    """A finer column is taken only if it tells of the same days, and so of the same thing."""
    if not (names := rows.candidates.get("time")):
        return None
    names = [name for name in names if len(rows.sample(name))] or names[:1]
    twins = all_named(rows.header, [re.sub("date", "time", plain(name)) for name in names])
    others = candidates(rows.header, {}, table).get("time", []) if rows.is_given("time") else names
    beside_a_date = any(_step(_times(rows, name)) == DAY for name in {*names, *others})
    hours = [n for n in dict.fromkeys([*names, *twins]) if _is_hour(rows, n, beside_a_date)]
    if set(hours) >= set(names):
        names = others
    if not (dates := [name for name in names if name not in hours]):
        rows.remarks.warn("times have no date, so all fall on one day", f"'{hours[0]}'")
        return Moment(hours[0])
    best, times = dates[0], _times(rows, dates[0])
    for name in dates[1:]:
        other = _times(rows, name)
        if _step(other) < _step(times) and _agree(times, other):
            best, times = name, other
    is_utc = re.search("utc|gmt|tstamp", plain(best)) and not rows.is_given("zone")
    hour = hours[0] if hours and _step(times) >= DAY else None
    return Moment(best, hour, None if is_utc else rows.first_filled("zone"))


def _is_hour(rows: Rows, name: str, beside_a_date: bool) -> bool:
    cells = rows.sample(name)
    if beside_a_date and len(cells) and pc.match_substring_regex(cells, _DIGITS).false_count == 0:
        return True
    return pc.match_substring_regex(cells, _HOUR).true_count > 0.9 * len(cells)


def _times(rows: Rows, name: str) -> np.ndarray:
    """Read with the month first, and with the day first."""
    cells = rows.top(name)[:SAMPLE]
    return np.array([Clock(name, o).read_all(cells) for o in ("month-first", "day-first")])


def _step(times: np.ndarray) -> float:
    """The coarsest unit of which all are whole numbers."""
    if not len(known := times[np.isfinite(times)]):
        return np.inf
    return next((step for step in (DAY, 60_000, 1000) if not (known % step).any()), 1)


def _agree(times: np.ndarray, others: np.ndarray) -> bool:
    given = np.isfinite(times[0])
    near = (np.abs(times[:, None] - others[None]) < 1.6 * DAY).any((0, 1))
    return bool(near[given].all())


def _followed(first: pa.Array, second: pa.Array) -> pa.Array:
    both = pc.binary_join_element_wise(first, second, pa.scalar(" ", first.type))
    return pc.if_else(pc.equal(first, ""), first, pc.utf8_rtrim_whitespace(both))


def _as_date(cell: str) -> str:
    if re.fullmatch(SHEET_DAY, cell):
        return str(np.datetime64(int(float(cell)) - SHEET_1970, "D"))
    cell = re.sub(r"^(\d{4})(\d\d)(\d\d)(\.0+)?$", r"\1-\2-\3", cell)
    return re.sub(r"[T ]0?0:00(:00(\.0+)?)?Z?$", "", cell)


def _as_hour(cell: str) -> str:
    """A spreadsheet keeps it as a share of the day."""
    if re.fullmatch(r"0?\.\d+|0", cell):
        return str(np.datetime64(min(round(float(cell) * DAY), DAY - 1), "ms"))[11:]
    return ":".join(re.findall("..", cell)) if re.fullmatch(_DIGITS, cell) else cell
