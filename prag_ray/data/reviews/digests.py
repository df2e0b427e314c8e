"""Hashes of each review's content, by which what was made of it is found again."""

from typing import NamedTuple, Self

import numpy as np

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.passages import hashed_form, readable
from prag_ray.data.reviews.texts import parts
from prag_ray.data.storage.hashes import hash64


def text_digests(corpus: Corpus, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For sorted rows: of all that decides their passages, and of all their cells but the split."""
    texts, wholes = [], []
    for review in corpus.take(rows).drop_columns("split").to_pylist():
        text = review["text"]
        texts.append(hash64(f"{parts(review)}{[s for s in corpus.suffixes if s in text]}{text}"))
        wholes.append(hash64(repr(sorted(c for c in review.items() if c[1] is not None))))
    return np.array(texts, np.uint64), np.array(wholes, np.uint64)


class Digests(NamedTuple):
    """`texts` and `wholes` are by row. `keys` are the sorted texts of the `rows` fit for reuse."""

    texts: np.ndarray
    wholes: np.ndarray
    keys: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, texts: np.ndarray, wholes: np.ndarray, fit: np.ndarray) -> Self:
        rows = np.flatnonzero(fit).astype(np.int32)
        rows = rows[np.argsort(texts[rows], kind="stable")]
        return cls(texts, wholes, texts[rows], rows)

    @classmethod
    def read_from(cls, corpus: Corpus) -> Self:
        """For vectors that were stored without digests, when markup may have been encoded."""
        shards = map(corpus.rows, range(corpus.shards))
        texts, wholes = np.hstack([text_digests(corpus, rows) for rows in shards])
        every = corpus.texts(np.arange(len(texts)))
        plain = (readable(text).casefold() == hashed_form(text) for text in every)
        return cls.of(texts, wholes, np.fromiter(plain, bool))

    def find(self, texts: np.ndarray, near: np.ndarray) -> np.ndarray:
        """A row with each text, or `UNKNOWN`. Of several, one `near` that row, for fewer reads."""
        first, last = (self.keys.searchsorted(texts, side) for side in ("left", "right"))
        for n in np.flatnonzero(last - first > 1).tolist():
            equal = self.rows[first[n] : last[n]]
            first[n] += np.abs(equal - near[n]).argmin()
        found = np.full(len(texts), UNKNOWN)
        found[first < last] = self.rows[first[first < last]]
        return found
