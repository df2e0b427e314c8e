"""What the retriever reads about a pair: capped lists of rows into the review vectors."""

from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.splits import TRAIN
from prag_ray.encode.embeddings import Embeddings
from prag_ray.retrieve.biases import Biases
from prag_ray.retrieve.config import RetrieverConfig

#: The reviews in view: those that models are fitted on, or all that may be cited.
Scope = Literal["train", "evidence"]

NO_ROW = -1


class Rows(NamedTuple):
    """For each pair, padded with `NO_ROW`."""

    tokens: np.ndarray  # the reviews that the transformer reads
    roles: np.ndarray  # of those columns: 0 for the user's, 1 for the item's
    by_user: np.ndarray  # the reviews that show the user's taste
    reviewed: np.ndarray  # and the items from whose means they depart


class Lists:
    """Each user's, or each item's, reviews, newest first. The code −1 has none."""

    def __init__(self, owners: np.ndarray, rows: np.ndarray) -> None:
        self.counts = np.bincount(owners[rows], minlength=owners.max() + 2)
        self._starts = np.cumsum(self.counts) - self.counts
        self._rows = rows[np.argsort(owners[rows], kind="stable")]

    def take(self, codes: np.ndarray, cap: int, without: np.ndarray | None = None) -> np.ndarray:
        """Up to `cap` rows for each code, less its row in `without`, padded with `NO_ROW`."""
        counts = self.counts[codes, None]
        places = np.arange(min(cap + 1, max(counts.max(), 1)))
        rows = self._rows.take(self._starts[codes, None] + places, mode="clip")
        rows[places >= counts] = NO_ROW
        if without is not None:
            rows[rows == without[:, None]] = NO_ROW
            rows = np.take_along_axis(rows, np.argsort(rows == NO_ROW, 1, kind="stable"), 1)
        return rows[:, :cap]


class Histories:
    """Builds the retriever's input. A review is never in the history of its own prediction."""

    def __init__(
        self, corpus: Corpus, embeddings: Embeddings, config: RetrieverConfig, scope: Scope
    ) -> None:
        trained = corpus.part == TRAIN
        self.visible = trained if scope == "train" else corpus.evidence
        rows = corpus.newest[self.visible[corpus.newest]]
        self.users, self.items = Lists(corpus.user, rows), Lists(corpus.item, rows)
        self.biases = Biases(corpus, self.visible)
        # The network rates in standard deviations, so that its losses weigh alike on any scale.
        self.rating_unit = float(corpus.rating[trained].std()) or 1.0
        self.corpus, self.vectors = corpus, embeddings.reviews
        self.item_means = embeddings.items(scope)
        self.user_ids = _ids(corpus.user, trained, config)
        self.item_ids = _ids(corpus.item, trained, config)
        self._config = config

    def centre(self) -> np.ndarray:
        """The mean of all review vectors in view."""
        counts = self.items.counts[:-1].astype(np.float32)
        blocks = [slice(start, start + 8192) for start in range(0, len(counts), 8192)]
        return np.sum([counts[b] @ self.item_means[b] for b in blocks], 0) / counts.sum()

    def rows(
        self,
        users: np.ndarray,
        items: np.ndarray,
        predicted: np.ndarray | None = None,
        seen: np.ndarray | None = None,
    ) -> Rows:
        """`predicted` are the rows being predicted.

        `seen` has a row of items for each pair, whose reviews stand in for the user's own.
        """
        cap = self._config.tokens
        length = self._config.history if self._config.skip else cap
        by_user = self.users.take(users, length, predicted)
        reviewed = np.where(by_user == NO_ROW, NO_ROW, self.corpus.item[by_user])
        if seen is not None and (seen != UNKNOWN).any():
            borrowed = self.items.take(seen.ravel(), max(1, length // seen.shape[1]))
            borrowed = borrowed.reshape(*seen.shape, -1).swapaxes(1, 2).reshape(len(seen), -1)
            # Their taste is how they differ from the pair's item, as they cannot from their own.
            both = (
                (by_user, borrowed),
                (reviewed, np.where(borrowed == NO_ROW, NO_ROW, items[:, None])),
            )
            order = np.argsort(np.hstack(both[0]) == NO_ROW, 1, kind="stable")[:, :length]
            by_user, reviewed = (np.take_along_axis(np.hstack(rows), order, 1) for rows in both)
        by_item = self.items.take(items, cap, predicted)
        rows = np.hstack([by_user[:, :cap], by_item])
        roles = np.arange(rows.shape[1]) >= by_user[:, :cap].shape[1]
        return Rows(rows, roles.astype(np.int64), by_user, reviewed)

    def batch(
        self,
        users: np.ndarray,
        items: np.ndarray,
        predicted: np.ndarray | None = None,
        seen: np.ndarray | None = None,
    ) -> dict[str, Tensor]:
        """The arguments of `RetrieverModel.forward`."""
        rows, roles, by_user, reviewed = self.rows(users, items, predicted, seen)
        batch = {
            "reviews": gather(self.vectors, rows),
            "present": torch.from_numpy(rows != NO_ROW),
            "roles": torch.from_numpy(roles),
            "user": torch.from_numpy(self.user_ids[users]),
            "item": torch.from_numpy(self.item_ids[items]),
        }
        if self._config.skip:
            count = torch.from_numpy(self.items.counts[items, None]).float()
            total = gather(self.item_means, items) * count
            if predicted is not None:
                inside = torch.from_numpy(self.visible[predicted, None]).float()
                total, count = total - inside * gather(self.vectors, predicted), count - inside
            batch["item_sum"], batch["item_count"] = total, count
            batch["taste_sum"] = _total(self.vectors, by_user) - _total(self.item_means, reviewed)
            batch["taste_count"] = torch.from_numpy(by_user != NO_ROW).sum(1, keepdim=True).float()
        return batch


def _ids(owners: np.ndarray, trained: np.ndarray, config: RetrieverConfig) -> np.ndarray:
    """Each code's id embedding. Rare and unknown ones share number 0."""
    counts = np.bincount(owners[trained], minlength=owners.max() + 2)
    common = np.argsort(-counts, kind="stable")[: config.max_ids]
    common = common[counts[common] >= config.min_id_reviews]
    ids = np.zeros(len(counts), np.int64)
    ids[common] = np.arange(1, len(common) + 1)
    return ids


def gather(matrix: np.ndarray, rows: np.ndarray) -> Tensor:
    picked = matrix[rows]
    picked[rows == NO_ROW] = 0
    return torch.from_numpy(picked).float()


def _total(matrix: np.ndarray, rows: np.ndarray) -> Tensor:
    return gather(matrix, rows).sum(1)
