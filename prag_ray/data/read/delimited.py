"""CSV and TSV."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from functools import partial
from itertools import chain, count, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as pcsv

from prag_ray.data.read.columns import VOCABULARY, candidates, is_recbole, roles
from prag_ray.data.read.lines import Stretch, split, stretches
from prag_ray.data.read.quotes import SURE, Rows
from prag_ray.data.read.rejects import Rejects
from prag_ray.data.read.streams import (
    MAX_ROW,
    TOO_LONG,
    Reading,
    Remarks,
    Stream,
    Unreadable,
    joined,
)
from prag_ray.data.storage.crew import Crew
from prag_ray.data.storage.location import Location

TITLE_LINES = 30
SAMPLE_LINES = 500
SEPARATORS = ",;\t|"
KEYS = {"item", "user", "review_id", "evidence", "pair"}  # every table has one

#: Where a header has none of the usual separators, these are read as tabs.
_RARE = [re.compile("::"), re.compile(r"(?<=\S) +(?=\S)")]


class _Dialect(NamedTuple):
    """`rare` is a separator that is read as a tab, and `repeats` are lines that hold no row."""

    rows: Rows
    separator: str
    rare: re.Pattern[str] | None
    repeats: set[str]
    schema: pa.Schema


class _Start(NamedTuple):
    """What a stretch takes over: the lines that an earlier row has used, and `Rows.proofs`."""

    used: int
    proofs: int


class _Read(NamedTuple):
    start: _Start
    end: _Start
    stream: Stream
    remarks: Remarks


def read_csv(path: Path, reading: Reading) -> Stream:
    """`path` holds UTF-8 with Unix line ends.

    Each stretch is read on a guess of how the one before it ends, and again if that was wrong.
    """
    dialect, opening = _dialect(Stretch(Location.of(path)), reading)
    cut = stretches(path, reading.crew, dialect.rows.is_clean)
    if any(own.stop - own.start > reading.crew.piece_bytes + 2 * MAX_ROW for own in cut):
        raise Unreadable(TOO_LONG)
    starts, read = [opening, *[opening._replace(used=0)] * (len(cut) - 1)], dict[int, _Read]()
    while due := [n for n, start in enumerate(starts) if n not in read or read[n].start != start]:
        work = partial(_read, dialect, reading.crew)
        read |= zip(due, reading.crew.map(work, [(cut[n], starts[n]) for n in due]), strict=True)
        for n in range(len(cut) - 1):
            proofs = starts[n].proofs + read[n].end.proofs - read[n].start.proofs
            starts[n + 1] = _Start(read[n].end.used, min(proofs, SURE))
    path.unlink()
    for stretch in read.values():
        reading.remarks.add(stretch.remarks)
    return joined([stretch.stream for stretch in read.values()])


def _dialect(whole: Stretch, reading: Reading) -> tuple[_Dialect, _Start]:
    above, made_up, rare = _header(list(islice(_lines(whole, None), TITLE_LINES)), reading)
    lines = chain(made_up, islice(_lines(whole, rare), above, None))
    top = list(islice(lines, SAMPLE_LINES))
    separator = max(SEPARATORS, key=top[0].count)
    rows = Rows(separator, top, quoting=not is_recbole(top[0]))
    header, names = rows.record(chain(top, lines), above + 1, reading.remarks)
    schema = pa.schema(dict.fromkeys(_distinct(names or rows.cells("".join(header))), pa.string()))
    repeats = {mark + top[0].strip("\n") + end for mark in ("", "\ufeff") for end in ("", "\n")}
    start = _Start(above + len(header) - len(made_up), min(rows.proofs, SURE))
    return _Dialect(rows, separator, rare, repeats | {"\n"}, schema), start


def _read(dialect: _Dialect, crew: Crew, task: tuple[Stretch, _Start]) -> _Read:
    """The rows that begin in the stretch. Arrow reads them, once every row is sound."""
    (stretch, start), rows, remarks, broken = task, copy(dialect.rows), Remarks(), Rejects()
    text = stretch.read()
    text = dialect.rare.sub("\t", text.decode()).encode() if dialect.rare else text
    lines, edges = split(text)
    repeats = np.asarray(pc.is_in(lines, pa.array(dialect.repeats, lines.type)), bool)
    odd = np.flatnonzero(~rows.are_clean(lines) | repeats | (np.diff(edges) >= MAX_ROW))
    at, beyond = edges.tolist(), stretch._replace(start=stretch.stop)

    def onwards(first: int) -> Iterator[str]:
        for n in range(first, stretch.length):
            yield text[at[n] : at[n + 1]].decode()
        yield from _lines(beyond, dialect.rare)

    used, rows.proofs = start
    pieces, done = [b"\n"], min(used, stretch.length)  # Arrow would drop a byte-order mark
    for n in (n for n in odd.tolist() if n >= used):
        held, cells = rows.record(onwards(n), stretch.first + n, remarks)
        row, used = _limited("".join(held)), n + len(held)
        if row in dialect.repeats or cells == []:
            if row not in dialect.repeats and row.strip(",;\t \n"):
                broken(stretch.first + n, "fields do not match the header", row.strip("\n"))
            row = ""
        elif cells:
            row = dialect.separator.join('"' + c.replace('"', '""') + '"' for c in cells) + "\n"
        elif used <= stretch.length:
            continue
        pieces += text[at[done] : at[n]], row.encode()
        done = min(used, stretch.length)
    sound = b"".join([*pieces, memoryview(text)[at[done] :]])
    table = pcsv.read_csv(
        pa.py_buffer(sound),
        pcsv.ReadOptions(
            use_threads=False, block_size=len(sound) + 1, column_names=dialect.schema.names
        ),
        pcsv.ParseOptions(delimiter=dialect.separator, newlines_in_values=True),
        pcsv.ConvertOptions(
            column_types=dialect.schema, null_values=[""], strings_can_be_null=True
        ),
    )
    remarks.broken += broken.spooled(crew)
    end = _Start(max(used - stretch.length, 0), rows.proofs)
    return _Read(start, end, Stream.of(table, crew), remarks)


def _lines(stretch: Stretch, rare: re.Pattern[str] | None) -> Iterator[str]:
    lines = map(_limited, stretch.onwards())
    return map(partial(rare.sub, "\t"), lines) if rare else lines


def _distinct(header: list[str]) -> list[str]:
    names, seen = list[str](), set[str]()
    for place, cell in enumerate(header):
        name = stem = cell.strip() or f"column{place:0{len(str(len(header) - 1))}}"
        for number in count(1):
            if name.lower() not in seen:
                break
            name = f"{stem}_{number}"
        names.append(name)
        seen.add(name.lower())
    return names


def _limited(text: str) -> str:
    if len(text) >= MAX_ROW // 4 and len(text.encode()) >= MAX_ROW:
        raise Unreadable(TOO_LONG)
    return text


def _header(top: list[str], reading: Reading) -> tuple[int, list[str], re.Pattern[str] | None]:
    """How many lines are a title, a header for a file that has none, and any rare separator."""
    first = next((line for line in top if line.strip()), "")
    if not first:
        raise Unreadable("the file is empty. Export it again.")
    if re.match(r'\s*(?:\[\s*)?\{\s*"[^"]+"\s*:', first):
        raise Unreadable("this is JSON. End its name with .jsonl or .json.")
    known = [known_roles(re.split(f"[{SEPARATORS}]", line[:20_000]), reading) for line in top]
    above = known.index(max(known)) if max(known) else top.index(first)
    header, found = top[above], None
    headless = (h["columns"].split() for h in VOCABULARY["headless"] if re.match(h["line"], header))
    names: list[str] = [] if max(known) else next(headless, [])
    for rare in () if max(known) or any(s in header for s in SEPARATORS) else _RARE:
        if rare.search(header) and (names or known_roles(rare.split(header[:20_000]), reading) > 1):
            header, found = rare.sub("\t", header), rare
            break
    separator = max(SEPARATORS, key=header.count)
    if names:
        names += [f"column{n}" for n in range(len(names), header.count(separator) + 1)]
        return above, [separator.join(names) + "\n"], found
    if not max(known) and re.search(
        rf"(?:^|[{SEPARATORS}:])[\d.:TZ -]+(?:[{SEPARATORS}:]|$)", header
    ):
        raise Unreadable(
            "its first line is no header. Put a line above it that names each column, such as "
            "item and user, and part all cells with commas, semicolons, tabs or bars."
        )
    return above, [], found


def known_roles(cells: Sequence[str], reading: Reading) -> int:
    """How much the cells look like a header."""
    found = set(roles(cells, reading.columns))
    if reading.table:
        found |= set(candidates(cells, reading.columns, reading.table))
    return len(found) if KEYS & found else 0
