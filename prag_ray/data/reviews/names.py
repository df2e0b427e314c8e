"""What a review and its author are called, and whether the workspace has met them before.

These names are stored. They are those of `digest` and `hash64`, for a whole column at once.
"""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b, sha256
from itertools import chain, product
from json.encoder import encode_basestring_ascii

import numpy as np
import pyarrow as pa

from prag_ray.data.cells.ids import Known
from prag_ray.data.cells.rows import Batch, Rows
from prag_ray.data.config import ANONYMOUS
from prag_ray.data.read.columns import candidates, roles
from prag_ray.data.reviews.erasure import Erased
from prag_ray.data.reviews.passages import hashed_form, hashed_forms
from prag_ray.data.storage.hashes import hash64


def hashes(texts: pa.Array | list[bytes]) -> np.ndarray:
    if not isinstance(texts, list):
        texts = texts.cast(pa.large_binary()).to_numpy(zero_copy_only=False).tolist()
    found = b"".join([blake2b(text, digest_size=8).digest() for text in texts])
    return np.frombuffer(found, ">u8").astype(np.uint64)


def review_ids(*columns: pa.Array) -> pa.Array:
    """From users, items and texts."""
    return pa.array(_ids(*(column.to_pylist() for column in columns)), pa.large_string())


def anonymous(texts: pa.Array) -> pa.Array:
    return pa.array(map(_author, hashes(hashed_forms(texts)).tolist()), pa.large_string())


def _author(text_hash: int) -> str:
    return f"{ANONYMOUS}{text_hash:016x}"


def _ids(*columns: Iterable[str]) -> list[str]:
    quoted = zip(*(map(encode_basestring_ascii, column) for column in columns), strict=True)
    return [sha256(f"[{u}, {i}, {t}]".encode()).hexdigest()[:16] for u, i, t in quoted]


class Memory:
    """Looks for a review under each way in which its row may have been read before."""

    def __init__(self, rows: Rows, erased: Erased, known: Known) -> None:
        self._erased, self._known, self._merged = erased, known, rows.remarks.merged
        self._earlier = _earlier_columns(rows)
        self._may_have_been_nameless = (
            "user" not in roles(rows.header, {}) or "user" in rows.source.columns
        )

    def __bool__(self) -> bool:
        return bool(self._erased) or self._known.reviews != ()

    @property
    def columns(self) -> list[str]:
        return list(chain(*self._earlier.values())) if self else []

    def recall(
        self, batch: Batch, read: Mapping[str, pa.Array], texts: Sequence[pa.Array]
    ) -> tuple[np.ndarray, pa.Array]:
        """Which were erased, and the ids. One that the workspace has gets its id there."""

        def readings(role: str, today: Sequence[pa.Array]) -> list[set[str]]:
            columns = [*today, *(batch.cells[name] for name in set(self._earlier[role]))]
            columns = columns or [pa.nulls(len(batch.numbers))]
            cells = zip(*(column.to_pylist() for column in columns), strict=True)
            return [{*row[: len(today)], *filter(None, row)} for row in cells]

        own, erased = read["review_id"].to_pylist(), np.zeros(len(batch.numbers), bool)
        each = [readings(role, [read[role]]) for role in ("user", "item")]
        each += readings("text", texts), readings("review_id", [])
        for n, (users, items, said, ids) in enumerate(zip(*each, strict=True)):
            said |= {self._merged.get(text, text) for text in said}
            if self._may_have_been_nameless:
                users |= {_author(hash64(hashed_form(text))) for text in said}
            items |= {self._known.parents.get(item, item) for item in items}
            ids |= set(_ids(*zip(*product(users, items, said), strict=True)))
            erased[n] = bool(self._erased) and self._erased.holds_any(ids | {own[n]}, users, said)
            if ids != {own[n]}:
                own[n] = next((id_ for id_ in sorted(ids) if id_ in self._known.reviews), own[n])
        return erased, pa.array(own, pa.large_string())


def _earlier_columns(rows: Rows) -> dict[str, list[str]]:
    """Each column that an earlier release, or other flags, may have taken for a role."""
    found: dict[str, list[str]] = {role: [] for role in ("item", "user", "text", "review_id")}
    also = {"parent": "item", "pros": "text", "cons": "text"}
    for given in (rows.source.columns, {}):
        for role, names in candidates(rows.header, given, "reviews").items():
            found.get(also.get(role, role), []).extend(names)
        for role, name in roles(rows.header, given).items():
            found.get(role, []).append(name)
    return {
        role: [*filter(rows.is_flat, names), *filter(None, map(rows.raw.get, names))]
        for role, names in found.items()
    }
