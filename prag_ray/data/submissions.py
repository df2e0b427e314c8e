"""Reads what a user's own system has written for the held-out data."""

from collections import Counter
from collections.abc import Container
from typing import Any

import numpy as np
import pyarrow as pa

from prag_ray.data.read.source import Source
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.ratings import parse_rating
from prag_ray.data.splits import TEST
from prag_ray.data.storage.tables import rows_of
from prag_ray.errors import UserError

UNLISTED = 10**9  # the rank of a target that its list lacks


def read_explanations(
    source: Source, batches: pa.RecordBatchReader, corpus: Corpus
) -> dict[str, Any]:
    """`rows` has each test row's text and rating. The rest counts what is missing or left over."""
    columns = source.find(batches.schema.names, ("user", "item", "text"), ("rating",))
    tests, wanted = np.flatnonzero(corpus.part == TEST), dict[tuple[str, str], list[int]]()
    for row in tests.tolist():
        pair = corpus.users[corpus.user[row]], corpus.items[corpus.item[row]]
        wanted.setdefault(pair, []).append(row)
    given: dict[tuple[str, str], tuple[str, float | None]] = {}
    others = 0
    for number, cells in rows_of(batches, columns):
        if (pair := (cells["user"], cells["item"])) not in wanted:
            others += 1
            continue
        answer = cells["text"], _number(source, number, cells, "rating")
        if given.setdefault(pair, answer) != answer:
            raise UserError(f"{source}, row {number}: a second answer for its pair. Keep one.")
    rows = {row: answer for pair, answer in given.items() for row in wanted[pair]}
    missing = [" and ".join(pair) for pair in wanted if pair not in given]
    counts = _counts(source, columns, len(wanted), missing, others)
    held_out = zip(sorted(rows), corpus.texts(np.array(sorted(rows))), strict=True)
    if sum(rows[row][0] == text for row, text in held_out) > len(rows) / 2:
        raise UserError(
            f"{source}: '{columns['text']}' holds the held-out reviews themselves. Name your "
            "system's columns, as in --column text=NAME --column rating=."
        )
    return counts | {"rows": rows, "blank": sum(not text for text, _ in given.values())}


def read_lists(
    source: Source,
    batches: pa.RecordBatchReader,
    sessions: list[str],
    targets: list[str],
    items: Container[str],
) -> tuple[np.ndarray, dict[str, Any]]:
    """Each target's rank, after all that it ties with. Without `rank`, the file's order counts."""
    columns = source.find(batches.schema.names, ("session", "item"), ("rank",))
    wanted, others = dict(zip(sessions, targets, strict=True)), 0
    listed: dict[str, list[float]] = {}
    hits: dict[str, float] = {}
    unknown = Counter[str]()
    for number, cells in rows_of(batches, columns):
        if (session := cells["session"]) not in wanted:
            others += 1
            continue
        rank = _number(source, number, cells, "rank")
        listed.setdefault(session, []).append(rank := number if rank is None else rank)
        if cells["item"] == wanted[session]:
            hits[session] = min(rank, hits.get(session, rank))
        elif cells["item"] not in items:
            unknown[cells["item"]] += 1
    ranks = [sum(r <= hits[s] for r in listed[s]) if s in hits else UNLISTED for s in sessions]
    missing = [session for session in sessions if session not in listed]
    counts = _counts(source, columns, len(sessions), missing, others)
    example = next(iter(unknown), "")
    if unknown.total() == sum(map(len, listed.values())):
        raise UserError(
            f"{source}: '{columns['item']}' holds no item of the log; the first is '{example}'. "
            "Give the ids as --export writes them."
        )
    return np.array(ranks), counts | {"unknown": unknown.total(), "unknown_example": example}


def _number(source: Source, row: int, cells: dict[str, str], role: str) -> float | None:
    cell = cells.get(role, "")
    if (value := parse_rating(cell)) is None and (cell or (role in cells and role == "rank")):
        raise UserError(f"{source}, row {row}: the {role} '{cell}' is no number. Correct it.")
    return value


def _counts(
    source: Source, columns: dict[str, str], wanted: int, missing: list[str], others: int
) -> dict[str, Any]:
    if len(missing) == wanted:
        raise UserError(
            f"{source}: no row is for the held-out data. Answer for what --export writes."
        )
    return {
        "columns": list(columns.values()),
        "of": wanted,
        "missing": len(missing),
        "example": "".join(missing[:1]),
        "others": others,
    }
