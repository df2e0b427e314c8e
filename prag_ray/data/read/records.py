"""JSON lines, JSON arrays, and lines of Python literals as in Amazon's metadata of 2014."""

import ast
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from types import NoneType
from typing import Any

import duckdb
import pyarrow as pa

from prag_ray.data.read.lines import Stretch, stretches
from prag_ray.data.read.nested import ONE_EACH, Record, Unnester, as_text
from prag_ray.data.read.rejects import Rejects
from prag_ray.data.read.streams import MAX_ROW, Piece, Reading, Remarks, Stream, Unreadable, joined
from prag_ray.data.storage.crew import T
from prag_ray.data.storage.spools import Spool
from prag_ray.data.storage.tables import BATCH_ROWS, scratch_database

MAX_KEYS = 1000

#: Gives the number and the text of each record in a piece.
Texts = Callable[[], Iterator[tuple[int, str]]]

_decode = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
).decode


def read_json(path: Path, reading: Reading) -> Stream:
    with path.open(encoding="utf-8") as file:
        start = file.read(1000).lstrip()
    if start.startswith(("[", "{\n")):
        pieces = list(_objects(path, "array" if start[0] == "[" else "unstructured", reading))
    else:
        pieces = [partial(_lines, stretch) for stretch in stretches(path, reading.crew)]
    stream = from_records(_records, pieces, reading)
    path.unlink()
    return stream


def from_records(
    records: Callable[[T, Reading], Iterable[Record]], pieces: Sequence[T], reading: Reading
) -> Stream:
    """The records of each piece, as text."""

    def read(piece: T) -> tuple[list[Stream], Remarks]:
        own = reading.apart()
        rows, streams = iter(records(piece, own)), list[Stream]()
        while chunk := list(islice(rows, BATCH_ROWS)):
            batch = _as_batch(chunk)
            held = Piece(len(batch), batch.nbytes, [batch].__iter__)
            streams.append(Stream(batch.schema, [held]))
        whole = [Stream.of(joined(streams).reader().read_all(), own.crew)] if streams else []
        return whole, own.remarks

    streams = []
    for some, remarks in reading.crew.map(read, pieces):
        streams += some
        reading.remarks.add(remarks)
    if not streams:
        raise Unreadable(f"no row is a JSON object of up to {MAX_ROW:,} bytes. {ONE_EACH}")
    return joined(streams)


def _as_batch(records: list[Record]) -> pa.RecordBatch:
    keys = dict.fromkeys(chain.from_iterable(records))
    if len(keys) > MAX_KEYS:
        raise Unreadable(f"its records have over {MAX_KEYS:,} different keys. {ONE_EACH}")
    columns = [_as_texts([record.get(key) for record in records]) for key in keys]
    return pa.record_batch(columns, [as_text(key) for key in keys])


def _as_texts(cells: list[Any]) -> pa.Array:
    if set(map(type, cells)) <= {str, NoneType}:
        with suppress(UnicodeError):
            return pa.array(cells, pa.string())
    return pa.array(list(map(as_text, cells)), pa.string())


def _records(texts: Texts, reading: Reading) -> Iterator[Record]:
    unnester, broken = Unnester(reading), Rejects()
    for number, text in texts():
        if len(text) > MAX_ROW:
            broken(number, f"row is over {MAX_ROW:,} bytes", text[:1000])
        elif isinstance(record := _parsed(text), dict):
            yield from unnester.rows(record) if record else ()
        elif text.strip():
            broken(number, "not a JSON object", text.rstrip("\n"))
    reading.remarks.broken += broken.spooled(reading.crew)


def _lines(stretch: Stretch) -> Iterator[tuple[int, str]]:
    return enumerate(islice(stretch.onwards(), stretch.length), stretch.first)


def _objects(path: Path, layout: str, reading: Reading) -> Iterator[Texts]:
    """Only a reader of the whole file can tell where each object ends."""
    with scratch_database(reading.scratch) as database:
        found = database.sql(
            f"FROM read_json_objects({duckdb.ConstantExpression(str(path))}, format = '{layout}', "
            f"maximum_object_size = {MAX_ROW})"
        )
        first = 1
        for table in reading.crew.portions(found.to_arrow_reader(BATCH_ROWS)):
            yield partial(_spooled, reading.crew.spool(table), first)
            first += len(table)


def _spooled(spool: Spool, first: int) -> Iterator[tuple[int, str]]:
    return enumerate(spool.read().column(0).to_pylist(), first)


def _parsed(text: str) -> Any:
    try:
        return ast.literal_eval(text) if text.startswith(("{'", "{u'")) else _decode(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
