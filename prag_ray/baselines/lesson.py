"""Trains a baseline in the shared loop, and answers with it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from prag_ray.baselines.base import Baseline, Pairs, Setup
from prag_ray.data.storage.location import Location
from prag_ray.encode.batches import in_batches
from prag_ray.encode.networks import fast_dtype
from prag_ray.learn.weights import load_weights, save_weights

WEIGHTS, SETUP = "baseline.safetensors", "setup.json"
NEIGHBOURS, MIN_COSINE = 5, 0.55
VALID_SHARE = 0.2  # of an epoch's examples, at most
BATCH = 64


class BaselineLesson:
    """`trained` marks the training pairs, and the others validate."""

    def __init__(
        self, model: Baseline, setup: Setup, pairs: Pairs, trained: np.ndarray, epoch: int
    ) -> None:
        usable = np.array([bool(e) or not model.needs_neighbours for e in pairs.evidence])
        self.train, valid = np.flatnonzero(usable & trained), np.flatnonzero(usable & ~trained)
        self.valid = valid[:: int(len(valid) / (VALID_SHARE * epoch)) + 1]
        self.model: nn.Module = model
        self._setup, self._pairs, self._pretrained = setup, pairs, model.pretrained

    def batch(self, examples: np.ndarray) -> dict[str, Tensor]:
        return {"examples": torch.from_numpy(examples)}

    def losses(self, model: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        device = batch["examples"].device.type
        halved = self._pretrained and fast_dtype(device) == torch.bfloat16
        with torch.autocast(device, torch.bfloat16, enabled=halved):
            return model(self._pairs.take(batch["examples"].cpu().numpy()))

    def save(self, out: Location) -> dict[str, float]:
        save_weights(self.model, out / WEIGHTS)
        (out / SETUP).write_json(self._setup)
        return {"examples": len(self.train)}


def load(kind: Any, config: Any, folder: Location) -> Baseline:
    model = kind(config, Setup(*(folder / SETUP).read_json()))
    load_weights(model, folder / WEIGHTS)
    return model


@torch.inference_mode()
def written(model: Baseline, pairs: Pairs) -> list[str | None]:
    """None where a model that reads evidence has none."""
    able = np.flatnonzero([bool(e) or not model.reads_evidence for e in pairs.evidence])
    found = in_batches(lambda places: model.write(pairs.take(able[places])), len(able), BATCH)
    texts = dict(zip(able.tolist(), found, strict=True))
    return [texts.get(place) or None for place in range(len(pairs.users))]


@torch.inference_mode()
def rated(model: Baseline, pairs: Pairs) -> np.ndarray:
    """NaN for a model that predicts none."""

    def run(places: np.ndarray) -> list[float]:
        found = model.rate(pairs.take(places))
        return [np.nan] * len(places) if found is None else found.tolist()

    return np.array(in_batches(run, len(pairs.users), 1024))


def neighbours(
    items: np.ndarray,
    rows: np.ndarray,
    vectors: np.ndarray,
    trained: np.ndarray,
    texts: Sequence[str],
) -> list[list[str]]:
    """For each of the sorted rows, the texts of its nearest training reviews of the same item."""
    found = []
    for places in np.split(np.arange(len(items)), np.flatnonzero(np.diff(items)) + 1):
        others = places[trained[places]][:: len(places) // 5000 + 1]
        pool = vectors[rows[others]].astype(np.float32)
        for place in places:
            cosines = (pool @ vectors[rows[place]].astype(np.float32)) * (others != place)
            best = np.argsort(-cosines, kind="stable")[:NEIGHBOURS]
            found.append([texts[other] for other in others[best[cosines[best] >= MIN_COSINE]]])
    return found
