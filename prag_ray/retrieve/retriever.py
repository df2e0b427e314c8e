"""Trains the retriever, and predicts with it."""

from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from prag_ray.data.ids import UNKNOWN
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.lineage import Lineage
from prag_ray.data.splits import TRAIN, VALID
from prag_ray.data.storage.location import Location
from prag_ray.encode.batches import in_batches
from prag_ray.encode.embeddings import Embeddings
from prag_ray.learn.loop import VALID_EXAMPLES
from prag_ray.learn.past import FRESH, Start
from prag_ray.learn.weights import load_weights, save_weights
from prag_ray.retrieve.config import IDS, RetrieverConfig
from prag_ray.retrieve.histories import Histories
from prag_ray.retrieve.model import RetrieverModel
from prag_ray.retrieve.quick import PAIRS, QuickModel

WEIGHTS = "retriever.safetensors"
BATCH_TOKENS = 3072


class Prediction(NamedTuple):
    queries: np.ndarray
    ratings: np.ndarray  # on the data's scale
    adjustments: np.ndarray  # MLP(Q) · γ, whose sign is the paper's polarity


def renumbered(folder: Location, lineage: Lineage) -> dict[str, np.ndarray]:
    """A stored retriever's `IDS`, under the codes of a later corpus."""
    ids = (folder / IDS).read_arrays()
    for name, codes in (("users", lineage.users), ("items", lineage.items)):
        numbers = np.zeros(len(getattr(lineage.new, name)) + 1, np.int64)
        numbers[codes[codes != UNKNOWN]] = ids[name][:-1][codes != UNKNOWN]
        ids[name] = numbers
    return ids


class RetrieverLesson:
    """The joint loss ‖Q − Φ(review)‖² + (r̂ − r)² of §4.5. Examples are review rows."""

    def __init__(
        self, corpus: Corpus, embeddings: Embeddings, config: RetrieverConfig, start: Start = FRESH
    ) -> None:
        self._start = start
        embeddings.expect(config.batch_size * config.epoch_steps * config.history)
        self._histories = Histories(corpus, embeddings, config, "train")
        self._rating_weight = config.rating_weight
        self._sizes = np.array([self._histories.user_ids.max(), self._histories.item_ids.max()]) + 1
        model = RetrieverModel(config, embeddings.reviews.shape[1], *self._sizes)
        model.centre.copy_(torch.from_numpy(self._histories.centre()))
        self._model = model
        self.model: nn.Module = model
        self.train = np.flatnonzero(corpus.part == TRAIN)
        self.valid = np.setdiff1d(np.flatnonzero(corpus.part == VALID), start.past.spoiled)
        if start.folder and start.lineage:
            self._go_on(start.folder, start.lineage, config)
        elif config.skip:
            model.start_from(self.batch(self.train[:: len(self.train) // 1024 + 1]))

    def _go_on(self, folder: Location, lineage: Lineage, config: RetrieverConfig) -> None:
        """Each id embedding follows its user or item, and a new one starts as the shared one."""
        weights = safetensors.torch.load((folder / WEIGHTS).read_bytes())
        old, histories = renumbered(folder, lineage), self._histories
        factored = "items" if config.tie == "user" else "users"
        for name, ids in (("users", histories.user_ids), ("items", histories.item_ids)):
            was = np.zeros(ids.max() + 1, np.int64)
            was[ids[ids > 0]] = old[name][ids > 0]
            for table in (name, *["factors"] * (name == factored)):
                weights[f"{table}.weight"] = weights[f"{table}.weight"][was]
        self._model.load_state_dict(weights | {"trust": torch.ones(())})

    def batch(self, examples: np.ndarray) -> dict[str, Tensor]:
        histories, corpus = self._histories, self._histories.corpus
        users, items = corpus.user[examples], corpus.item[examples]
        residuals = corpus.rating[examples] - histories.biases.predict(users, items)
        return histories.batch(users, items, examples) | {
            "truth": torch.from_numpy(histories.vectors[examples]).float(),
            "residual": torch.from_numpy(residuals / histories.rating_unit).float(),
        }

    def losses(self, model: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        truth, residual = batch.pop("truth"), batch.pop("residual")
        query, _, offset = model(**batch)
        return {
            "retrieve": (query - truth).square().sum(1),
            "rating": self._rating_weight * (offset - residual).square(),
        }

    def save(self, out: Location) -> dict[str, float]:
        self._calibrate()
        save_weights(self.model, out / WEIGHTS)
        histories = self._histories
        ids = {"users": histories.user_ids, "items": histories.item_ids, "sizes": self._sizes}
        ids["rating_unit"] = np.array([histories.rating_unit])
        (out / IDS).write_arrays(ids)
        return {"trust": self._model.trust.item()} | self._start.save(out)

    @torch.no_grad()
    def _calibrate(self) -> None:
        """Fits `trust` on validation: on sparse data, ratings overfit before the query is done."""
        agreement = spread = 0.0
        examples = self.valid[:: len(self.valid) // VALID_EXAMPLES + 1]
        for start in range(0, len(examples), 256):
            batch = self.batch(examples[start : start + 256])
            residual, _ = batch.pop("residual"), batch.pop("truth")
            offset = self._model.cpu().eval()(**batch)[2]
            agreement, spread = (
                agreement + float(offset @ residual),
                spread + float(offset @ offset),
            )
        if spread:
            self._model.trust.fill_(min(max(agreement / spread, 0), 1))


class Retriever:
    """Users and items are codes. An unknown one has no history and the shared id embedding."""

    def __init__(
        self, folder: Location, histories: Histories, config: RetrieverConfig, device: str = "cpu"
    ) -> None:
        self.histories, self.config, self._device = histories, config, device
        ids = (folder / IDS).read_arrays()
        histories.user_ids, histories.item_ids = ids["users"], ids["items"]
        histories.rating_unit = float(ids["rating_unit"][0])
        self._model = RetrieverModel(config, histories.vectors.shape[1], *ids["sizes"])
        load_weights(self._model, folder / WEIGHTS)
        self._model.to(device)
        self._quick = None
        if device == "cpu" and config.skip:
            self._quick = QuickModel(self._model, histories, config.tie, config.heads)

    def predict(
        self,
        users: np.ndarray,
        items: np.ndarray,
        ids: tuple[np.ndarray, np.ndarray] | None = None,
        seen: np.ndarray | None = None,
    ) -> Prediction:
        """`ids` are the users and items whose id embeddings stand in for the pairs' own.

        `seen` is as for `Histories.batch`.
        """
        if not len(users):
            return Prediction(
                np.zeros((0, self.histories.vectors.shape[1])), np.zeros(0), np.zeros(0)
            )

        histories, (user, item) = self.histories, ids or (users, items)
        user_ids, item_ids = histories.user_ids[user], histories.item_ids[item]

        @torch.inference_mode()
        def run(chunk: np.ndarray) -> list[tuple[np.ndarray, ...]]:
            stand_ins = None if seen is None else seen[chunk]
            batch = histories.batch(users[chunk], items[chunk], seen=stand_ins)
            batch["user"], batch["item"] = map(torch.from_numpy, (user_ids[chunk], item_ids[chunk]))
            outputs = self._model(**{k: t.to(self._device) for k, t in batch.items()})
            return list(zip(*(output.cpu().numpy() for output in outputs), strict=True))

        if self._quick and len(users) <= PAIRS:
            read = histories.rows(users, items, seen=seen)
            queries, adjustments, offsets = self._quick(read, items, user_ids, item_ids)
        else:
            rows = in_batches(run, len(users), max(1, BATCH_TOKENS // (2 * self.config.tokens)))
            queries, adjustments, offsets = map(np.array, zip(*rows, strict=True))
        corpus = self.histories.corpus
        ratings = self.histories.biases.predict(users, items) + offsets * self.histories.rating_unit
        return Prediction(queries, ratings.clip(*corpus.scale), adjustments)
