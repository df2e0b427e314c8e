"""Files and folders on a local disk or in an object store."""

import json
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import numpy as np
import pyarrow as pa
import pyarrow.fs as pafs
import pyarrow.parquet as pq
import safetensors.numpy

from prag_ray.data.storage.cache import cached
from prag_ray.data.storage.filesystems import open_filesystem
from prag_ray.data.storage.hashes import digest
from prag_ray.errors import Damaged, UserError

REQUEST_BYTES = 2**23  # read from an object store at once


@dataclass(frozen=True)
class Location:
    """A path with its file system. A file that it writes appears whole or not at all."""

    fs: pafs.FileSystem = field(compare=False)
    path: str
    origin: str = field(default="", compare=False, repr=False)  # a URI up to its path
    bucket: str = field(default="", compare=False, repr=False)  # the start of `path` that it names
    options: str = field(default="", compare=False, repr=False)  # a URI's query

    @classmethod
    def of(cls, uri: str | os.PathLike[str]) -> "Location":
        if "://" not in str(uri):
            return cls(pafs.LocalFileSystem(), Path(uri).expanduser().absolute().as_posix())
        try:
            fs, path = open_filesystem(str(uri))
        except (pa.ArrowException, OSError) as error:
            raise UserError(f"{uri}: {error}. Give a path or an object store's URI.") from None
        parts, path = urlsplit(str(uri)), path.rstrip("/")
        bucket = path.removesuffix(unquote(parts.path).strip("/")).rstrip("/")
        return cls(fs, path, f"{parts.scheme}://{parts.netloc}", bucket, parts.query)

    def __truediv__(self, name: str) -> "Location":
        return replace(self, path=f"{self.path}/{name}")

    def __str__(self) -> str:
        """Without a password or a query."""
        if self.is_local:
            return self.path
        return re.sub(r"//[^@]*:.*@", "//", self.origin) + self._inside

    @property
    def uri(self) -> str:
        """What `of` takes to give this again."""
        query = f"?{self.options}" if self.options else ""
        return self.path if self.is_local else f"{self.origin}{quote(self._inside)}{query}"

    @property
    def _inside(self) -> str:
        """The path as a URI has it."""
        return f"/{self.path.removeprefix(self.bucket).lstrip('/')}".rstrip("/")

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        return replace(self, path=self.path.rpartition("/")[0] or "/")

    def ancestry(self) -> list["Location"]:
        """This place and the folders above it, short of the disk's or the bucket's root."""
        return [self, *self.parent.ancestry()] if "/" in self.path[1:] else [self] * self.is_local

    @property
    def size(self) -> int:
        return self.fs.get_file_info(self.path).size

    @property
    def is_local(self) -> bool:
        return isinstance(self.fs, pafs.LocalFileSystem)

    def resolved(self) -> "Location":
        """Without links or `..`. An object store has neither."""
        return (
            replace(self, path=Path(os.path.realpath(self.path)).as_posix())
            if self.is_local
            else self
        )

    def is_same(self, other: "Location") -> bool:
        """Also through links, and on a disk that ignores case."""
        if self.is_local and other.is_local and self.exists() and other.exists():
            return Path(self.path).samefile(other.path)
        return str(self.resolved()) == str(other.resolved())

    def exists(self) -> bool:
        return self.fs.get_file_info(self.path).type != pafs.FileType.NotFound

    def is_file(self) -> bool:
        return self.fs.get_file_info(self.path).is_file

    def children(self) -> list["Location"]:
        """What the folder holds, by name, without hidden files such as unfinished writes."""
        found = self.fs.get_file_info(pafs.FileSelector(self.path, allow_not_found=True))
        return [self / name for name in sorted(f.base_name for f in found) if name[0] != "."]

    def sizes(self) -> dict[str, int]:
        """Of every file below the folder that is not hidden, by its path from there."""
        below = pafs.FileSelector(self.path, allow_not_found=True, recursive=True)
        found = (f for f in self.fs.get_file_info(below) if f.is_file)
        sizes = sorted((f.path.removeprefix(self.path), f.size) for f in found)
        return {path[1:]: size for path, size in sizes if "/." not in path}

    def remove_if_empty(self) -> None:
        if self.is_local:
            with suppress(OSError):
                Path(self.path).rmdir()
        elif self.exists() and not self.fs.get_file_info(pafs.FileSelector(self.path)):
            self.fs.delete_dir(self.path)

    def remove(self) -> None:
        if self.is_file():
            self.fs.delete_file(self.path)
        elif self.exists():
            self.fs.delete_dir(self.path)

    def reader(self, compression: str | None = None) -> pa.NativeFile:
        buffer = None if self.is_local else REQUEST_BYTES
        return self.fs.open_input_stream(self.path, compression, buffer)

    @contextmanager
    def writer(self) -> Iterator[pa.NativeFile]:
        if not self.is_local:  # spooled, as an upload that is given up would be kept as it stands
            with tempfile.TemporaryDirectory() as scratch:
                with pa.OSFile(f"{scratch}/file", "wb") as stream:
                    yield stream
                pafs.copy_files(f"{scratch}/file", self.path, destination_filesystem=self.fs)
            return
        path = Path(self.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{uuid.uuid4().hex}")
        try:
            with pa.OSFile(str(draft), "wb") as stream:
                yield stream
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def read_bytes(self) -> bytes:
        with self.reader() as stream:
            return stream.read()

    def write_bytes(self, content: bytes) -> None:
        with self.writer() as stream:
            stream.write(content)

    def read_json(self) -> Any:
        with self._parsing(ValueError):
            return json.loads(self.read_bytes())

    def write_json(self, value: Any) -> None:
        self.write_bytes(json.dumps(value, indent=2, allow_nan=False).encode() + b"\n")

    def read_table(self, columns: list[str] | None = None) -> pa.Table:
        with self.fs.open_input_file(self.path) as file, self._parsing(ValueError, OSError):
            return pq.ParquetFile(file).read(columns, use_threads=False)

    def write_table(self, table: pa.Table) -> None:
        with self.writer() as stream:
            pq.write_table(table, stream, compression="zstd")

    def read_arrays(self) -> dict[str, np.ndarray]:
        with self._parsing(safetensors.SafetensorError):
            return safetensors.numpy.load(self.read_bytes())

    def write_arrays(self, arrays: dict[str, np.ndarray]) -> None:
        self.write_bytes(safetensors.numpy.save(arrays))

    @contextmanager
    def _parsing(self, *faults: type[Exception]) -> Iterator[None]:
        try:
            yield
        except faults as error:
            if isinstance(error, OSError) and (error.errno or not self.is_local):
                raise  # of the disk or the store, not of the content
            raise Damaged.of(self) from None

    def copy_to(self, destination: "Location") -> None:
        """Copies a file, or a folder's contents."""
        if not self.is_local and self.fs.equals(destination.fs) and self.is_file():
            self.fs.copy_file(self.path, destination.path)
        elif self.is_file():
            with self.reader() as source, destination.writer() as stream:
                shutil.copyfileobj(source, stream)
        else:
            for child in self.children():
                child.copy_to(destination / child.name)

    def local(self) -> Path:
        """This entry of a stage's folder on this machine's disk, where it can be memory-mapped."""
        if self.is_local:
            return Path(self.path)
        stage, fingerprint, name = self.path.rsplit("/", 2)
        written = self.fs.get_file_info(self.path).mtime_ns
        key = f"files/{digest(stage, name)}/{digest(fingerprint, written)}"
        if not self.exists():
            raise FileNotFoundError(str(self))
        return cached(key, lambda path: self.copy_to(Location.of(path)), alone=True)


def shard_file(shard: int) -> str:
    """The name of a shard's file in any table."""
    return f"part-{shard:05d}.parquet"
