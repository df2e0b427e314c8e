"""The seeded split into training, validation and test reviews."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

TRAIN, VALID, TEST = 0, 1, 2
SPLITS = ("train", "valid", "test")


def hold_out(
    spared: Sequence[np.ndarray],
    texts: np.ndarray,
    draws: np.ndarray,
    shares: dict[int, float],
) -> np.ndarray:
    """The part of each review, given the share of reviews that each held-out part should get.

    Reviews of one pair or with one text move together, in the order of their `draws`: seeded
    hashes of the pair, so that neither a text nor the file's order decides a review's part.
    `spared` has columns of users or items. Each of those keeps a training review, even if the
    held-out parts then fall short.
    """
    groups = _groups(draws, texts)
    turn = np.full(groups.max() + 1, np.iinfo(np.uint64).max, np.uint64)
    np.minimum.at(turn, groups, draws)

    sizes = np.bincount(groups)
    free = sizes <= max(1, min(shares.values()) * len(groups) / 2)
    for owners in spared:
        last = np.zeros(owners.max() + 1, np.uint64)
        np.maximum.at(last, owners, turn[groups])
        free[groups[turn[groups] == last[owners]]] = False

    queue = np.flatnonzero(free)
    queue = queue[np.argsort(turn[queue])]
    before = np.cumsum(sizes[queue]) - sizes[queue]
    wanted = np.array(list(shares.values())) * len(groups)
    ends = np.cumsum(wanted) * min(1, sizes[queue].sum() / wanted.sum())
    parts = np.full(len(sizes), TRAIN, np.int8)
    parts[queue] = np.array([*shares, TRAIN])[np.searchsorted(np.round(ends), before, "right")]
    return parts[groups]


def _groups(pairs: np.ndarray, texts: np.ndarray) -> np.ndarray:
    """Numbers the sets of reviews that are linked by a shared pair or a shared text."""
    pair = np.unique(pairs, return_inverse=True)[1]
    text = np.unique(texts, return_inverse=True)[1] + pair.max() + 1
    links = coo_array((np.ones(len(pair), bool), (pair, text)), shape=(text.max() + 1,) * 2)
    return connected_components(links, directed=False)[1][pair]
