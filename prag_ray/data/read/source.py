"""A user's table: one file or many, in any of the formats."""

import hashlib
import io
import json
import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

import duckdb
import pyarrow as pa

from prag_ray.data.conditions import Condition
from prag_ray.data.read import listing
from prag_ray.data.read.columns import ROLES, SEVERAL, Table, candidates, named, roles
from prag_ray.data.read.delimited import read_csv
from prag_ray.data.read.layouts import completed
from prag_ray.data.read.nete import nete_files, read_nete
from prag_ray.data.read.parquet import group_sizes, read_parquet
from prag_ray.data.read.records import read_json
from prag_ray.data.read.rejects import replay
from prag_ray.data.read.sheets import first_column, read_sheet
from prag_ray.data.read.streams import Reading, Reject, Remarks, Stream, Unreadable, joined
from prag_ray.data.storage.crew import Crew, or_alone
from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.tables import PACKING
from prag_ray.errors import NO_ROOM, UserError

_BROKEN = (
    *(OSError, EOFError, pa.ArrowException, duckdb.Error),
    *(lzma.LZMAError, zlib.error, zipfile.BadZipFile, tarfile.TarError, NotImplementedError),
)
_PARTITION = re.compile(r"/([^/=]+)=([^/]*)(?=/)")
_LARGE_SHARE = 1 / 16  # of a table, from which one of its files is cut into pieces
_FEW_FILES = 100  # whose footers are quickly read


@dataclass(frozen=True)
class Source:
    """A file, a folder or a glob, with the flags that say how to read it.

    Where flags are `shared` with other files, a column that this one lacks is meant for those.
    `label` stands for `uri` in messages.
    """

    uri: str
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str = "utf-8"
    shared: bool = False
    trust_pickle: bool = False
    label: str = ""
    where: Sequence[str] = ()

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.columns) - set(ROLES)):
            raise UserError(f"--column {unknown[0]}: no such role. Use one of {', '.join(ROLES)}.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise UserError(
                f"--encoding {self.encoding}: no such encoding. Try cp1252 or utf-16."
            ) from None

    def __str__(self) -> str:
        return self.label or self.uri

    def files(self) -> list[Location]:
        place = Location.of(self.uri)
        if found := nete_files(place) or listing.listed(place):
            return found
        if place.exists():
            raise UserError(f"{self}: a folder without a table. Name a file in it.")
        raise UserError(f"{self}: no such file. Check the path.")

    def fingerprint(self, crew: Crew | None = None) -> str:
        """The files must be where the `crew` can read them."""

        def hashed(file: Location) -> str:
            with file.reader() as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()

        files = self.files()
        with self._explained(str(self)):
            each = crew.map(hashed, files) if crew else map(hashed, files)
            hashes = [[own, self._keys(file)] for own, file in zip(each, files, strict=True)]
        return digest(hashes, dict(self.columns), self.encoding, *self.where)

    def bulk(self) -> int:
        """Roughly its bytes as text."""
        total, files = 0, self.files()
        for file in files:
            if (kind := listing.kind(file)) in listing.PARQUET and len(files) <= _FEW_FILES:
                with self._explained(str(file) if len(files) > 1 else str(self)):
                    total += sum(group_sizes(file)) if file.size else 0
            else:
                packed = kind in (*listing.PARQUET, *listing.ARCHIVES, *listing.SHEETS)
                packed |= file.name.lower().endswith(listing.COMPRESSED)
                total += file.size * (PACKING if packed else 1)
        return total

    def find(
        self, header: Sequence[str], required: Sequence[str], optional: Sequence[str] = ()
    ) -> dict[str, str]:
        """The column for each of those roles that the table has."""
        found = roles(header, self.columns)
        if "item" in required and "item" not in found:
            shops = candidates(header, self.columns, "reviews")
            found |= {"item": shops["item"][0]} if "item" in shops else {}
        self.require(header, found, required, optional)
        return {role: found[role] for role in (*required, *optional) if role in found}

    def require(
        self,
        header: Sequence[str],
        found: Container[str],
        required: Sequence[str],
        optional: Sequence[str] = (),
    ) -> None:
        """Refuses unless the required roles were found, and the columns that flags name."""
        for role in (*required, *optional):
            given = filter(None, self.columns.get(role, "").split(SEVERAL))
            lacking = next((name for name in given if not named(header, [name])), None)
            if (lacking and not self.shared) or (role in required and role not in found):
                raise UserError(
                    f"{self}: no column '{lacking or role}' among {', '.join(header)[:300]}. "
                    f"Name the right one with --column {role}=NAME."
                )

    def refuse(self, line: int, reason: str, content: str) -> None:
        """The `Reject` for files in which every line matters."""
        raise UserError(f"{self}, line {line}: {reason}. Correct the line or remove it.")

    @contextmanager
    def open(self, reject: Reject) -> Iterator[pa.RecordBatchReader]:
        """The rows. Parquet keeps its types, and every other format gives strings."""
        with self.stream(reject) as whole:
            yield whole.reader()

    @contextmanager
    def stream(
        self,
        reject: Reject | None,
        table: Table | None = None,
        dates: str = "auto",
        remarks: Remarks | None = None,
        crew: Crew | None = None,
    ) -> Iterator[Stream]:
        asked = [name for names in self.columns.values() for name in names.split(SEVERAL)]
        asked += [Condition.parse(text).column for text in self.where]
        remarks = remarks or Remarks()

        def finish() -> None:
            """Only now, as a missing column is the first thing to tell of."""
            while reject and remarks.broken:
                replay(remarks.broken.pop(0), reject)

        with tempfile.TemporaryDirectory() as scratch, or_alone(crew) as crew:
            reading = Reading(Path(scratch), self.columns, crew, tuple(asked), table, remarks)
            if nete := nete_files(Location.of(self.uri)):
                whole = self._nete(nete, replace(reading, crew=Crew(crew.scratch)))
            else:
                whole = self._joined(self._unpacked(Path(scratch)), reading)
            yield completed(whole, str(self), dates)._replace(finish=finish)

    def lines(self, file: Location) -> list[str]:
        """Of a list that has no header: a text's lines, or a workbook's first column."""
        with tempfile.TemporaryDirectory() as scratch, self._explained(str(self)):
            if (kind := listing.kind(file)) in listing.SHEETS:
                file.copy_to(Location.of(copy := Path(scratch, f"input{kind}")))
                return first_column(copy)
            text = self._decoded(file, Path(scratch, "input")) if file.size else None
            return text.read_text(encoding="utf-8").splitlines() if text else []

    def _nete(self, files: list[Location], reading: Reading) -> Stream:
        if not self.trust_pickle:
            raise UserError(
                f"{self}: reading a pickle runs any code in it. If you trust its publisher, "
                "add --trust-pickle."
            )
        with self._explained(str(self)):
            return read_nete(files, reading)

    def _unpacked(self, scratch: Path) -> dict[str, Location]:
        """Each file, by its name in messages. An archive stands for the tables in it."""
        files, found = self.files(), {}
        for number, file in enumerate(files):
            name = str(file) if len(files) > 1 else str(self)
            if listing.kind(file) not in listing.ARCHIVES:
                found[name] = file
                continue
            folder = scratch / f"archive-{number}"
            with self._explained(name), file.fs.open_input_file(file.path) as stream:
                if listing.kind(file) == ".zip":
                    zipfile.ZipFile(stream).extractall(folder)
                else:
                    with tarfile.open(fileobj=stream) as archive:
                        archive.extractall(folder, filter="data")
            if not (inside := listing.listed(Location.of(folder))):
                raise UserError(f"{name}: holds no table. Unpack it, and name a file in it.")
            found |= {f"{name}/{Path(f.path).relative_to(folder)}": f for f in inside}
        return found

    def _joined(self, files: dict[str, Location], reading: Reading) -> Stream:
        streams = self._streams(files, reading)
        if not streams:
            raise UserError(f"{self}: the file is empty. Export it again.")
        kinds = {frozenset(roles(p.schema.names, self.columns)): n for n, p in streams.items()}
        if len(kinds) > 1:
            raise UserError(
                f"{' and '.join(list(kinds.values())[:2])} have different columns. "
                "Name one file, or a glob that matches only the right ones."
            )
        first, *others = streams.values()
        names = roles(first.schema.names, self.columns)

        def like_first(batch: pa.RecordBatch) -> pa.RecordBatch:
            own = roles(batch.schema.names, self.columns)
            return batch.rename_columns({own[role]: name for role, name in names.items()})

        return joined([first, *(stream.changed(like_first) for stream in others)])

    def _streams(self, files: dict[str, Location], reading: Reading) -> dict[str, Stream]:
        """Workers share a large file, and read the others whole."""
        crew, sizes = reading.crew, {name: file.size for name, file in files.items()}
        names = [name for name in files if sizes[name]]  # a job's last part may be empty
        most = max(sum(sizes.values()) * _LARGE_SHARE, crew.piece_bytes) * (len(names) > 1)

        def read(bundle: list[tuple[str, Location]]) -> dict[str, tuple[Stream, Remarks]]:
            return {name: self._stream(name, file, reading.apart()) for name, file in bundle}

        with self._explained(str(self)):
            small = [(name, crew.reach(files[name])) for name in names if sizes[name] <= most]
        found = read([(name, files[name]) for name in names if sizes[name] > most])
        for some in crew.map(read, crew.bundled(small, lambda file: sizes[file[0]])):
            found |= some
        for name in names:
            reading.remarks.add(found[name][1])
        return {name: _with_keys(found[name][0], self._keys(files[name])) for name in names}

    def _stream(self, name: str, file: Location, reading: Reading) -> tuple[Stream, Remarks]:
        with tempfile.TemporaryDirectory() as scratch, self._explained(name):
            reading = replace(reading, scratch=Path(scratch))
            if (kind := listing.kind(file)) in listing.PARQUET:
                stream = read_parquet(file, reading)
            elif kind in listing.SHEETS:
                file.copy_to(Location.of(copy := reading.scratch / f"input{kind}"))
                stream = read_sheet(copy, reading)
            else:
                read = read_json if kind in listing.JSON else read_csv
                stream = read(self._decoded(file, reading.scratch / "input"), reading)
        return stream, reading.remarks

    def _keys(self, file: Location) -> dict[str, str]:
        """The columns that a partitioned folder keeps in its paths, as in `split=test/`."""
        below = file.path.removeprefix(listing.fixed_part(Location.of(self.uri)).path)
        return {key: unquote(value) for key, value in _PARTITION.findall(below)}

    def _decoded(self, file: Location, copy: Path) -> Path:
        """A copy of the file as plain UTF-8 with Unix line ends."""
        suffix = Path(file.name.lower()).suffix
        codec = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
        with (
            file.reader(codec.get(suffix)) as stream,
            io.BufferedReader(lzma.LZMAFile(stream) if suffix == ".xz" else stream) as raw,
            copy.open("w", encoding="utf-8", newline="") as out,
        ):
            marked = json.detect_encoding(raw.peek(4)[:4])  # by its byte-order mark
            with io.TextIOWrapper(raw, self.encoding if marked == "utf-8" else marked) as text:
                shutil.copyfileobj(text, out, 2**18)
        if not copy.stat().st_size:
            raise Unreadable("the file is empty. Export it again.")
        return copy

    @contextmanager
    def _explained(self, name: str) -> Iterator[None]:
        try:
            yield
        except Unreadable as error:
            raise UserError(f"{name}: {error}") from None
        except UnicodeError:
            raise UserError(
                f"{name}: not {self.encoding} text. Name its encoding, as in --encoding cp1252, "
                "or save it as UTF-8. If it is a workbook or is compressed, end its name so."
            ) from None
        except _BROKEN as error:
            if isinstance(error, OSError) and error.errno in NO_ROOM:
                raise
            cause = re.sub(r'"/\S+/input"', "", str(error).partition("\n")[0]).rstrip(". ")
            raise UserError(
                f"{name}: cannot be read ({cause}). Check that it is whole, and that its name "
                "ends as its format does."
            ) from None


def _with_keys(stream: Stream, keys: Mapping[str, str]) -> Stream:
    def with_keys(batch: pa.RecordBatch) -> pa.RecordBatch:
        for key, value in keys.items():
            if key not in batch.schema.names:
                batch = batch.append_column(key, pa.repeat(value, len(batch)))
        return batch

    return stream.changed(with_keys) if keys else stream
