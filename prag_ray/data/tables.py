"""Reads a user's file as a stream of Arrow batches. Nothing is parsed as a number."""

import codecs
import hashlib
import io
import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds

from prag_ray.data.location import Location, digest
from prag_ray.errors import UserError

BATCH_ROWS = 8192
TITLE_LINES = 30
SEPARATORS = ",;\t|"
KEYS = ("item", "user", "review_id", "evidence")

#: Told of each line that is no row: its number, the reason and its content.
Reject = Callable[[int, str, str], None]

#: The usual names of each column, best first, in lower case and without punctuation.
NAMES = {
    "session": ("session", "sessionid"),
    "user": ("user", "userid", "reviewerid", "visitorid"),
    "item": ("item", "itemid", "parentasin", "asin", "productid"),
    "rating": ("rating", "overall", "stars", "score"),
    "text": ("text", "reviewtext", "review"),
    "time": ("time", "timestamp", "unixreviewtime", "date"),
    "review_id": ("reviewid",),
    "split": ("split",),
    "title": ("title", "name"),
    "polarity": ("polarity",),
    "keywords": ("keywords",),
    "evidence": ("evidence",),
}


@dataclass(frozen=True)
class Source:
    """A user's file, with the `--column` and `--encoding` that say how to read it."""

    uri: str
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.columns) - set(NAMES)):
            raise UserError(f"--column {unknown[0]}: no such role. Use one of {', '.join(NAMES)}.")
        try:
            codecs.lookup(self.encoding)
        except LookupError:
            raise UserError(
                f"--encoding {self.encoding}: no such encoding. Try cp1252 or utf-16."
            ) from None

    def files(self) -> list[Location]:
        """The file, or the parts of a Parquet folder."""
        place = Location.of(self.uri)
        if not place.exists():
            raise UserError(f"{self.uri}: no such file. Check the path.")
        if place.is_file():
            return [place]
        if parts := [file for file in place.children() if file.name.endswith(".parquet")]:
            return parts
        raise UserError(f"{self.uri}: a folder without Parquet files. Name a file in it.")

    def fingerprint(self) -> str:
        hashes = []
        for file in self.files():
            with file.reader() as stream:
                hashes.append(hashlib.file_digest(stream, "sha256").hexdigest())
        return digest(hashes, dict(self.columns), self.encoding)

    def find(
        self, header: Sequence[str], required: Sequence[str], optional: Sequence[str] = ()
    ) -> dict[str, str]:
        """The file's column for each role that it has. `--column time=` leaves a role out."""
        plain = {_plain(name): name for name in reversed(header)}
        found = {}
        for role in (*required, *optional):
            given = self.columns.get(role)
            wanted = NAMES[role] if given is None else [_plain(given)] if given else []
            exact = [name for name in header if name == given and given]
            matches = exact or [plain[name] for name in wanted if name in plain]
            if matches:
                found[role] = matches[0]
            elif role in required or given:
                raise UserError(
                    f"{self.uri}: no column '{given or role}' among {', '.join(header)[:300]}. "
                    f"Name the right one with --column {role}=NAME."
                )
        return found

    def refuse(self, line: int, reason: str, content: str) -> None:
        """The `Reject` for files in which every line matters."""
        raise UserError(f"{self.uri}, line {line}: {reason}. Correct the line or remove it.")

    @contextmanager
    def open(self, reject: Reject) -> Iterator[pa.RecordBatchReader]:
        """The file's rows. Parquet keeps its types; CSV and JSON lines give strings."""
        files = self.files()
        suffixes = set(Path(files[0].name.lower()).suffixes)
        with tempfile.TemporaryDirectory() as scratch, scratch_database(scratch) as database:
            if suffixes & {".parquet", ".pq"}:
                yield self._parquet(files)
            elif suffixes & {".json", ".jsonl", ".ndjson"}:
                yield self._json_lines(self._decode(files[0], Path(scratch)), reject)
            else:
                yield self._csv(self._decode(files[0], Path(scratch)), database, reject)

    def _decode(self, file: Location, scratch: Path) -> Path:
        """A copy of the file as plain UTF-8 with Unix line ends."""
        copy = scratch / "input"
        encoding = "utf-8-sig" if codecs.lookup(self.encoding).name == "utf-8" else self.encoding
        with (
            self._explained(),
            io.TextIOWrapper(file.reader("detect"), encoding) as text,
            copy.open("w", encoding="utf-8", newline="") as out,
        ):
            shutil.copyfileobj(text, out)
        if not copy.stat().st_size:
            raise UserError(f"{self.uri}: the file is empty. Export it again.")
        return copy

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise UserError(
                f"{self.uri}: not {self.encoding} text. Name its encoding, as in "
                "--encoding cp1252, or save it as UTF-8 CSV, JSON lines or Parquet."
            ) from None
        except (OSError, pa.ArrowException, duckdb.Error) as error:
            cause = re.sub(r'"/\S+/input"', "", str(error).splitlines()[0]).rstrip(". ")
            raise UserError(
                f"{self.uri}: cannot be read ({cause}). Check that it is a whole CSV, "
                "JSON lines or Parquet file."
            ) from None

    def _stream(self, schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> pa.RecordBatchReader:
        def guarded() -> Iterator[pa.RecordBatch]:
            with self._explained():
                yield from batches

        return pa.RecordBatchReader.from_batches(schema, guarded())

    def _parquet(self, files: list[Location]) -> pa.RecordBatchReader:
        with self._explained():
            data = ds.dataset([file.path for file in files], filesystem=files[0].fs)
        batches = data.to_batches(batch_size=BATCH_ROWS, batch_readahead=1, fragment_readahead=1)
        return self._stream(data.schema, batches)

    def _csv(
        self, path: Path, database: duckdb.DuckDBPyConnection, reject: Reject
    ) -> pa.RecordBatchReader:
        above, separator = self._header(path)
        with self._explained():
            rows = database.read_csv(
                str(path),
                all_varchar=True,
                header=True,
                skiprows=above,
                delimiter=separator,
                quotechar='"',
                escapechar='"',
                comment="",
                store_rejects=True,
            ).to_arrow_reader(BATCH_ROWS)

        def batches() -> Iterator[pa.RecordBatch]:
            yield from rows
            broken = "SELECT DISTINCT line, csv_line FROM reject_errors ORDER BY line"
            for line, content in database.execute(broken).fetchall():
                if content.strip(",;\t \n"):
                    reject(line, "fields do not match the header", content.strip("\n"))

        return self._stream(rows.schema, batches())

    def _header(self, path: Path) -> tuple[int, str]:
        """The lines above the header, and its separator. Every table has one of `KEYS`.

        DuckDB's own guess takes a title for the header once bad rows are allowed.
        """
        names = {
            name for role in KEYS for name in (*NAMES[role], _plain(self.columns.get(role) or role))
        }
        with path.open(encoding="utf-8") as file:
            lines = list(islice(file, TITLE_LINES))
        cells = [set(map(_plain, re.split(f"[{SEPARATORS}]", line))) for line in lines]
        found = [len(names & row) for row in cells]
        above = found.index(max(found))
        return above, max(SEPARATORS, key=lines[above].count)

    def _json_lines(self, path: Path, reject: Reject) -> pa.RecordBatchReader:
        records = _records(path, reject)
        first = list(islice(records, BATCH_ROWS))
        if not first:
            raise UserError(f"{self.uri}: no line is a JSON object. Write one object on each line.")
        schema = pa.schema({key: pa.string() for record in first for key in record})
        chunks = chain([first], iter(lambda: list(islice(records, BATCH_ROWS)), []))
        return self._stream(schema, (pa.RecordBatch.from_pylist(c, schema) for c in chunks))


def strings(column: pa.Array | pa.ChunkedArray) -> list[str]:
    return text_of(column).to_pylist()


def text_of(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A column's values as text, with an empty string for a missing one."""
    try:
        return column.cast(pa.large_string()).fill_null("")
    except pa.ArrowException:
        raise UserError(
            f"A column of type {column.type} cannot be read as text. "
            "Name another with --column ROLE=NAME."
        ) from None


def scratch_database(folder: str) -> duckdb.DuckDBPyConnection:
    """A DuckDB that spills to `folder` and never downloads an extension."""
    return duckdb.connect(
        config={
            "temp_directory": folder,
            "memory_limit": "400MB",
            "threads": 1,
            "autoinstall_known_extensions": False,
        }
    )


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _records(path: Path, reject: Reject) -> Iterator[dict[str, str | None]]:
    decode = json.JSONDecoder(parse_int=str, parse_float=str, strict=False).decode
    with path.open(encoding="utf-8") as lines:
        for number, line in enumerate(lines, 1):
            try:
                record = decode(line)
            except (ValueError, RecursionError):
                record = None
            if isinstance(record, dict):
                yield {key: _cell(value) for key, value in record.items()}
            elif line.strip():
                reject(number, "not a JSON object", line.rstrip("\n"))


def _cell(value: Any) -> str | None:
    if isinstance(value, str):  # JSON can hold half of an emoji, which UTF-8 cannot
        return value.encode(errors="replace").decode()
    return None if value is None else json.dumps(value)
