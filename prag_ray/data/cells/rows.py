"""One of a shop's tables, as trimmed text, with the columns that each role could have."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.conditions import Condition
from prag_ray.data.read.columns import Table, candidates, layout, named
from prag_ray.data.read.nested import RAW, as_text
from prag_ray.data.read.source import Source
from prag_ray.data.read.streams import Reject, Remarks, Stream
from prag_ray.data.read.times import Clock
from prag_ray.data.storage.tables import text_of
from prag_ray.errors import UserError

UNCHOSEN = "not chosen by --where"


class Batch(NamedTuple):
    """Rows that are not blank. `faults` has why each is set aside, or None."""

    numbers: np.ndarray
    cells: dict[str, pa.Array]
    faults: np.ndarray

    def set_aside(self, rows: Any, reason: Any) -> None:
        """A row keeps its first reason. `reason` is one, or has one for each row."""
        np.copyto(self.faults, reason, where=np.asarray(rows, bool) & ~self.faults.astype(bool))

    def kept(self, name: str) -> pa.Array:
        return self.cells[name].filter(~self.faults.astype(bool))


class Rows:
    def __init__(
        self, source: Source, table: Table, stream: Stream, remarks: Remarks, dates: str
    ) -> None:
        self.source, self.remarks, self._stream = source, remarks, stream
        self.header = [name for name in stream.schema.names if not name.startswith(RAW)]
        self.raw = {n.removeprefix(RAW): n for n in stream.schema.names if n.startswith(RAW)}
        self.layout = layout(self.header)
        self.candidates = candidates(self.header, source.columns, table)
        self.conditions: list[Condition] = []
        #: The `--where` flags that this table has answered.
        self.where: list[str] = []
        for text in source.where:
            self._choose_by(text, table)
        self._clock = Clock(str(source), dates)
        for column in (c.column for c in self.conditions if c.is_of_dates):
            for batch in stream.batches():
                self._clock.survey(_trimmed(batch[column]))
        self._top = next(stream.batches(), pa.RecordBatch.from_pylist([], stream.schema))

    @classmethod
    @contextmanager
    def of(cls, source: Source, table: Table, reject: Reject, dates: str) -> Iterator["Rows"]:
        with source.stream(reject, table, dates, remarks := Remarks()) as stream:
            yield cls(source, table, stream, remarks, dates)

    def require(self, required: Sequence[str], optional: Sequence[str] = ()) -> None:
        self.source.require(self.header, self.candidates, required, optional)

    def as_table(self, table: Table) -> dict[str, list[str]]:
        return candidates(self.header, self.source.columns, table)

    def is_given(self, role: str) -> bool:
        """Whether a flag has named its columns in this file."""
        given = self.source.columns.get(role, "").splitlines()
        return bool(named(self.candidates.get(role, []), given))

    def sample(self, name: str) -> pa.Array:
        """The column's first cells that are not blank."""
        cells = self.top(name)
        return cells.filter(pc.not_equal(cells, ""))

    def top(self, name: str) -> pa.Array:
        return _trimmed(self._top[name])

    def is_flat(self, name: str) -> bool:
        return not pa.types.is_nested(self._top[name].type)

    def first_filled(self, role: str) -> str | None:
        """The best of the role's columns that is not empty, or else the best."""
        names = self.candidates.get(role, [])
        return next((name for name in names if len(self.sample(name))), next(iter(names), None))

    def batches(self, names: Iterable[str]) -> Iterator[Batch]:
        names, done = {*names, *(condition.column for condition in self.conditions)}, 0
        for whole in self._stream.batches():
            numbers = np.arange(done, done := done + len(whole)) + 1
            cells = {name: _trimmed(whole[name]) for name in names}
            if (blank := _are_blank(cells.values(), len(whole))).any():
                rest = (c for c in whole.filter(blank) if not pa.types.is_nested(c.type))
                blank[blank] = _are_blank(map(_trimmed, rest), int(blank.sum()))
                cells = {name: column.filter(~blank) for name, column in cells.items()}
            batch = Batch(numbers[~blank], cells, np.full(int((~blank).sum()), None))
            for condition in self.conditions:
                batch.set_aside(~condition.holds(cells[condition.column], self._clock), UNCHOSEN)
            yield batch

    def _choose_by(self, text: str, table: Table) -> None:
        condition = Condition.parse(text)
        scope, colon, name = condition.column.partition(":")
        if not colon or scope not in ("reviews", "events", "items"):
            scope, name = table, condition.column
        if scope == table and (column := named(self.header, [name])):
            self.conditions.append(condition._replace(column=column))
            self.where.append(text)
        elif not self.source.shared:
            raise UserError(
                f"{self.source}: no column '{name}' for --where among "
                f"{', '.join(self.header)[:300]}. Name one of those."
            )


def _trimmed(column: pa.Array) -> pa.Array:
    if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
        column = pa.array([as_text(cell or None) for cell in column.to_pylist()], pa.string())
    return pc.utf8_trim_whitespace(text_of(column))


def _are_blank(columns: Iterable[pa.Array], rows: int) -> np.ndarray:
    blank = np.ones(rows, bool)
    for column in columns:
        blank &= np.asarray(pc.equal(column, ""), bool)
    return blank
