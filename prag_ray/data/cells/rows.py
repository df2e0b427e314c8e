"""One of a shop's tables, as trimmed text, with the columns that each role could have."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from prag_ray.data.conditions import Condition, comparable
from prag_ray.data.read.columns import Table, candidates, layout, named
from prag_ray.data.read.nested import RAW, as_text
from prag_ray.data.read.source import Source
from prag_ray.data.read.streams import Piece, Reject, Remarks, Stream
from prag_ray.data.read.times import Clock
from prag_ray.data.storage.crew import Crew, R, or_alone
from prag_ray.data.storage.spread import Dealt, Spread
from prag_ray.data.storage.tables import BATCH_ROWS, blanks, counted, text_of
from prag_ray.errors import UserError

UNCHOSEN = "not chosen by --where"


class Batch:
    """Rows that are not blank. `faults` has why each that is `aside` is so."""

    def __init__(self, numbers: np.ndarray, cells: dict[str, pa.Array]) -> None:
        self.numbers, self.cells = numbers, cells
        self.aside, self.faults = np.zeros(len(numbers), bool), np.full(len(numbers), None)

    def set_aside(self, rows: Any, reason: str) -> None:
        """A row keeps its first reason."""
        self.faults[new := np.asarray(rows, bool) & ~self.aside] = reason
        self.aside |= new

    def kept(self, name: str) -> pa.Array:
        return self.cells[name].filter(~self.aside) if self.aside.any() else self.cells[name]


class Rows:
    def __init__(
        self, source: Source, table: Table, stream: Stream, remarks: Remarks, dates: str, crew: Crew
    ) -> None:
        self.source, self.remarks, self._stream, self.crew = source, remarks, stream, crew
        self.header = [name for name in stream.schema.names if not name.startswith(RAW)]
        self.raw = {n.removeprefix(RAW): n for n in stream.schema.names if n.startswith(RAW)}
        self.layout = layout(self.header)
        self.candidates = candidates(self.header, source.columns, table)
        self.conditions: list[Condition] = []
        #: The `--where` flags that this table has answered.
        self.where: list[str] = []
        for text in source.where:
            self._choose_by(text, table)
        #: Columns, the values in each that set a row aside, and why.
        self.marks: list[tuple[str, re.Pattern[str], str]] = []
        self._clock = Clock(str(source), dates)
        if dated := [c.column for c in self.conditions if c.is_of_dates]:
            list(crew.tally(partial(self._survey, dated), stream.pieces, [self._clock.signs]))
        top = [pa.RecordBatch.from_pylist([], stream.schema)]
        batches = chain.from_iterable(piece.batches() for piece in stream.pieces)
        while sum(map(len, top)) < BATCH_ROWS and (more := next(batches, None)) is not None:
            top.append(more)
        self._top = pa.Table.from_batches(top)[:BATCH_ROWS]

    def __getstate__(self) -> dict[str, Any]:
        """A worker is given its own pieces."""
        return {
            name: value for name, value in vars(self).items() if name not in ("_stream", "_top")
        }

    @classmethod
    @contextmanager
    def of(
        cls,
        source: Source,
        table: Table,
        reject: Reject | None,
        dates: str,
        crew: Crew | None = None,
    ) -> Iterator["Rows"]:
        """Without `reject`, the lines that are no rows stay in `remarks`."""
        remarks = Remarks()
        with or_alone(crew) as crew, source.stream(reject, table, dates, remarks, crew) as stream:
            yield cls(source, table, stream, remarks, dates, crew)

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
        return _trimmed(self._top[name].combine_chunks())

    def is_flat(self, name: str) -> bool:
        return not pa.types.is_nested(self._top[name].type)

    def first_filled(self, role: str) -> str | None:
        """The best of the role's columns that is not empty, or else the best."""
        names = self.candidates.get(role, [])
        return next((name for name in names if len(self.sample(name))), next(iter(names), None))

    def batches(self, names: Iterable[str]) -> Iterator[Batch]:
        """All of them, in this process."""
        yield from self._batches(set(names), self._stream.pieces, 0)
        self._stream.finish()

    def each(
        self,
        work: Callable[[Iterator[Batch]], R],
        names: Iterable[str],
        tallies: Sequence[Counter[Any]] = (),
    ) -> Iterator[R]:
        """What `work` makes of the batches of each piece, as in `Crew.tally`."""
        bundles, wanted = self.crew.bundled(self._stream.pieces, lambda p: p.size), set(names)
        before = accumulate((sum(piece.rows for piece in some) for some in bundles), initial=0)
        tasks = list(zip(bundles, before, strict=False))
        yield from self.crew.tally(lambda task: work(self._batches(wanted, *task)), tasks, tallies)
        self._stream.finish()

    def deal(
        self,
        work: Callable[[Iterator[Batch]], tuple[pa.Table, R]],
        key: str,
        names: Iterable[str],
        tallies: Sequence[Counter[Any]] = (),
    ) -> tuple[list[Dealt], list[R]]:
        """As `each`, where `work` also gives a table, which is dealt by its column `key`."""
        hands = len(self.crew.bundled(self._stream.pieces, lambda piece: piece.size))

        def deal(batches: Iterator[Batch]) -> tuple[Dealt, R]:
            table, more = work(batches)
            return Dealt.by(key, table, hands, self.crew), more

        results = list(self.each(deal, names, tallies))
        return [dealt for dealt, _ in results], [more for _, more in results]

    def sizes(self, name: str, without: list[str]) -> Counter[int]:
        """For each number of rows, how many of the column's ids have it."""

        def count(batches: Iterator[Batch]) -> tuple[pa.Table, None]:
            cells = pa.chunked_array([batch.kept(name) for batch in batches], pa.large_string())
            counts = pa.Table.from_struct_array(pc.value_counts(cells))
            unwanted = pc.is_in(counts["values"], pa.array(["", *without]))
            return counts.filter(pc.invert(unwanted)), None

        def add_up(counts: pa.Table) -> Counter[int]:
            ids = counts.group_by("values", use_threads=False)
            return counted(ids.aggregate([("counts", "sum")])["counts_sum"])

        counts = Spread.of(self.crew, self.deal(count, "values", [name])[0])
        return sum(counts.each(add_up), Counter())

    def _survey(self, names: list[str], piece: Piece) -> None:
        for batch in piece.batches():
            for name in names:
                self._clock.survey(_trimmed(batch[name]))

    def _batches(self, names: set[str], pieces: list[Piece], done: int) -> Iterator[Batch]:
        names = {*names, *(rule[0] for rule in (*self.conditions, *self.marks))}
        for whole in chain.from_iterable(piece.batches() for piece in pieces):
            numbers = np.arange(done, done := done + len(whole)) + 1
            cells = {name: _trimmed(whole[name]) for name in names}
            if (blank := _are_blank(cells.values(), len(whole))).any():
                rest = (c for c in whole.filter(blank) if not pa.types.is_nested(c.type))
                blank[blank] = _are_blank(map(_trimmed, rest), int(blank.sum()))
                cells = {name: column.filter(~blank) for name, column in cells.items()}
            batch = Batch(numbers[~blank], cells)
            for condition in self.conditions:
                batch.set_aside(~condition.holds(cells[condition.column], self._clock), UNCHOSEN)
            for name, values, reason in self.marks:
                found = pc.unique(cells[name]).to_pylist()
                marked = [value for value in found if values.fullmatch(comparable(value))]
                batch.set_aside(pc.is_in(cells[name], pa.array(marked, pa.large_string())), reason)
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
        blank &= blanks(column)
    return blank
