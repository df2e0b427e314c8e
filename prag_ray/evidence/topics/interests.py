"""Which topics each user writes about, more than other reviewers of the same items do."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.storage.location import Location

FILE = "interests.npy"
PRIOR = 1.0  # mentions that are taken as both seen and expected


def write_interests(
    tallies: Iterable[pa.Table], users: int, topics: Sequence[str], out: Location
) -> None:
    """log (seen + prior) / (expected + prior), for each user and topic.

    A review with n topics is expected to spread them as its item's reviews do.
    """
    seen, expected = np.zeros((2, users, len(topics)), np.float32)
    for table in filter(len, tallies):
        lists = table["authors"].combine_chunks()
        of = pc.list_parent_indices(lists).to_numpy()
        topic = pc.index_in(table["topic"], pa.array(topics)).to_numpy()[of]
        item = np.unique(table["item"].to_numpy(), return_inverse=True)[1][of]
        item, topic, user = np.unique([item, topic, lists.flatten().to_numpy()], axis=1)
        np.add.at(seen, (user, topic), 1)
        shares = np.zeros((item.max() + 1, len(topics)))
        np.add.at(shares, (item, topic), 1)
        present, place = np.unique(user, return_inverse=True)
        wrote = sparse.csr_matrix((np.ones(len(user)), (place, item)))
        expected[present] += wrote @ (shares / shares.sum(1, keepdims=True))
    with (out / FILE).writer() as stream:
        np.save(stream, np.log((seen + PRIOR) / (expected + PRIOR)).astype(np.float16))


class Interests:
    def __init__(self, folder: Location, topics: Sequence[str]) -> None:
        self._table = np.load((folder / FILE).local(), mmap_mode="r") if topics else None
        self._places = {name: place for place, name in enumerate(topics)}

    def places(self, topics: Sequence[str | None]) -> np.ndarray:
        return np.array([self._places[topic] if topic else -1 for topic in topics], int)

    def of(self, user: int, places: np.ndarray) -> np.ndarray:
        """0 for an unknown user, and for no topic."""
        if self._table is None or user == UNKNOWN:
            return np.zeros(len(places))
        return np.append(self._table[user], 0)[places]
