"""JSON lines, JSON arrays, and lines of Python literals as in Amazon's metadata of 2014."""

import ast
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from prag_ray.data.read.nested import ONE_EACH, Unnester, as_text
from prag_ray.data.read.streams import MAX_ROW, Reading, Stream, Unreadable, joined
from prag_ray.data.storage.tables import BATCH_ROWS, scratch_database

MAX_KEYS = 1000

_decode = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
).decode


def read_json(path: Path, reading: Reading) -> Stream:
    return spooled(_records(path, reading), reading)


def spooled(records: Iterable[Mapping[str, Any]], reading: Reading) -> Stream:
    """The records as text. They wait on disk, as the last one may bring a new key."""
    rows, streams = iter(records), list[Stream]()
    while chunk := list(islice(rows, BATCH_ROWS)):
        keys = {key: None for record in chunk for key in record}
        if len(keys) > MAX_KEYS:
            raise Unreadable(f"its records have over {MAX_KEYS:,} different keys. {ONE_EACH}")
        columns = [pa.array([as_text(r.get(key)) for r in chunk], pa.string()) for key in keys]
        batch = pa.record_batch(columns, [as_text(key) for key in keys])
        file = str(reading.scratch / f"records-{len(streams)}")
        with pa.ipc.new_stream(file, batch.schema) as out:
            out.write(batch)
        streams.append(Stream(batch.schema, partial(_unspool, file)))
    if not streams:
        raise Unreadable(f"no row is a JSON object of up to {MAX_ROW:,} bytes. {ONE_EACH}")
    return joined(streams)


def _unspool(file: str) -> Iterator[pa.RecordBatch]:
    with pa.OSFile(file) as stream:
        yield from pa.ipc.open_stream(stream)


def _records(path: Path, reading: Reading) -> Iterator[dict[str, Any]]:
    unnester = Unnester(reading)
    for number, text in enumerate(_texts(path, reading), 1):
        if len(text) > MAX_ROW:
            reading.reject(number, f"row is over {MAX_ROW:,} bytes", text[:1000])
        elif isinstance(record := _parsed(text), dict):
            yield from unnester.rows(record) if record else ()
        elif text.strip():
            reading.reject(number, "not a JSON object", text.rstrip("\n"))


def _texts(path: Path, reading: Reading) -> Iterator[str]:
    """Each record's text. That of a line which is too long is cut short."""
    with path.open(encoding="utf-8") as file:
        start = file.read(1000).lstrip()
        if not start.startswith(("[", "{\n")):
            file.seek(0)
            while line := file.readline(MAX_ROW + 1):
                yield line
                while line and not line.endswith("\n"):
                    line = file.readline(MAX_ROW)
            return
    with scratch_database(reading.scratch) as database:
        layout = "array" if start[0] == "[" else "unstructured"
        found = database.sql(
            f"FROM read_json_objects({duckdb.ConstantExpression(str(path))}, format = '{layout}', "
            f"maximum_object_size = {MAX_ROW})"
        )
        for batch in found.to_arrow_reader(BATCH_ROWS):
            yield from batch.column(0).to_pylist()


def _parsed(text: str) -> Any:
    try:
        return ast.literal_eval(text) if text.startswith(("{'", "{u'")) else _decode(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
