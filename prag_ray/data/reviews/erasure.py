"""What has been erased, kept as hashes so that it never comes back."""

from collections.abc import Collection, Iterable
from itertools import chain

import numpy as np

from prag_ray.data.cells.identities import canonical
from prag_ray.data.config import ANONYMOUS, COPY_LENGTH
from prag_ray.data.ids import UNKNOWN
from prag_ray.data.read.source import Source
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.passages import hashed_form
from prag_ray.data.storage.hashes import hash64
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.tables import rows_of
from prag_ray.errors import UserError

_FILE = "erased.safetensors"


class Erased:
    """Review ids, users, and a user's texts, which may stand under several items."""

    def __init__(self, folder: Location | None = None) -> None:
        stored = (folder / _FILE).read_arrays() if folder else {}
        self.hashes = set(stored["hashes"].tolist()) if stored else set()
        #: The id hashes of the reviews that `take` was asked for, also of those that are gone.
        self.named: list[int] = []

    def __bool__(self) -> bool:
        return bool(self.hashes)

    def holds(self, review_id: str, user: str, text: str) -> bool:
        return self.holds_any([review_id], [user], [text])

    def holds_any(self, ids: Iterable[str], users: Collection[str], texts: Iterable[str]) -> bool:
        """For one review, which may be read in several ways."""
        keys = chain(
            (f"review {review_id}" for review_id in ids),
            (f"user {user}" for user in users),
            (_authored(user, form) for form in map(hashed_form, texts) for user in users),
        )
        return bool(self) and any(hash64(key) in self.hashes for key in keys)

    def has_user(self, user: str) -> bool:
        return self.holds_any((), [user], ())

    def take(self, source: Source, corpus: Corpus) -> tuple[np.ndarray, int]:
        """Adds what the file names. Returns the rows to erase, and how many names match none."""
        reviews, users = _names(source)
        found = [corpus.find(r if corpus.find(r) is not None else canonical(r)) for r in reviews]
        named = np.sort(np.array([row for row in found if row is not None], int))
        codes = corpus.users.codes(users)
        self.named += map(hash64, sorted(reviews))
        self._add(f"review {review_id}" for review_id in {*reviews, *map(canonical, reviews)})
        self._add(f"user {user}" for user in {*users, *map(canonical, users)})
        authored = zip(corpus.values("user", named), corpus.texts(named), strict=True)
        self._add(
            _authored(u, hashed_form(t))
            for u, t in authored
            if not u.startswith(ANONYMOUS) or len(t) >= COPY_LENGTH
        )
        suspects = np.flatnonzero(np.isin(corpus.user, [*codes, *corpus.user[named]]))
        cells = (corpus.values(column, suspects) for column in ("review_id", "user", "text"))
        rows = suspects[np.fromiter(map(self.holds, *cells), bool)]
        return rows, found.count(None) + int((codes == UNKNOWN).sum())

    def save(self, folder: Location) -> None:
        hashes = np.array(sorted(self.hashes), np.uint64)
        (folder / _FILE).write_arrays({"hashes": hashes})

    def _add(self, keys: Iterable[str]) -> None:
        self.hashes.update(map(hash64, keys))


def _authored(user: str, form: str) -> str:
    return f"text {user}\0{form}"


def _names(source: Source) -> tuple[set[str], set[str]]:
    """Review ids and users. A row with both names only its review."""
    reviews, users = set(), set()
    with source.open(source.refuse) as batches:
        if not (columns := source.find(batches.schema.names, (), ("review_id", "user"))):
            raise UserError(
                f"{source}: no column 'review_id' or 'user' to say what to erase. "
                "Add a header, or name one with --column user=NAME."
            )
        for _, cells in rows_of(batches, columns):
            if cells.get("review_id"):
                reviews.add(cells["review_id"])
            else:
                users.add(cells["user"])
    if not reviews and not users:
        raise UserError(f"{source}: no rows. Give a row for each review or user to erase.")
    return reviews, users
