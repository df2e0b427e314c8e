"""Which files a path, a folder, a glob or an archive stands for, and their formats."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from prag_ray.data.storage.location import Location

COMPRESSED = (".gz", ".gzip", ".bz2", ".xz", ".zst", ".lz4")
ARCHIVES = (".zip", ".tar", ".tgz")
PARQUET = (".parquet", ".pq")
JSON = (".json", ".jsonl", ".ndjson")
SHEETS = (".xlsx", ".xlsm", ".xls", ".ods")

_TABLES = (".csv", ".tsv", ".inter", *PARQUET, *JSON, *SHEETS, *ARCHIVES)
_PERHAPS_TABLES = (".txt", ".dat")  # beside a table, such a file is a note
_WILD = re.compile(r"[*?[]")


def kind(file: Location) -> str:
    """The suffix that gives the format."""
    path = PurePosixPath(file.name.lower())
    return path.with_suffix("").suffix if path.suffix in COMPRESSED else path.suffix


def listed(place: Location) -> list[Location]:
    """In the order of their names, where part-2 comes before part-10."""
    if place.is_file():
        return [place]
    found = _tables(list(_below(place))) if place.exists() else _matching(place)
    return sorted(found, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), f.path))


def fixed_part(place: Location) -> Location:
    """The folder that a glob searches, or the place itself."""
    return place if place.exists() or not _WILD.search(place.path) else fixed_part(place.parent)


def _tables(files: list[Location]) -> list[Location]:
    sure, perhaps = ([f for f in files if kind(f) in kinds] for kinds in (_TABLES, _PERHAPS_TABLES))
    return sure or perhaps


def _visible(folder: Location) -> list[Location]:
    """Without what Spark, macOS and Excel leave beside the data."""
    children = [] if folder.is_file() else folder.children()
    return [child for child in children if not child.name.startswith(("_", "~$"))]


def _below(folder: Location) -> Iterator[Location]:
    for child in _visible(folder):
        yield from [child] if child.is_file() else _below(child)


def _matching(glob: Location) -> list[Location]:
    if glob.exists() or not _WILD.search(glob.path):
        return [glob] if glob.exists() else []
    if glob.parent.name == "**":
        within = [file for folder in _folders(glob.parent.parent) for file in _below(folder)]
    else:
        within = [child for folder in _folders(glob.parent) for child in _visible(folder)]
    return [
        file for found in within if fnmatchcase(found.name, glob.name) for file in listed(found)
    ]


def _folders(glob: Location) -> list[Location]:
    if glob.exists() or not _WILD.search(glob.path):
        return [glob]
    within = (child for folder in _folders(glob.parent) for child in _visible(folder))
    return [child for child in within if fnmatchcase(child.name, glob.name)]
