"""An NLI model's belief that a premise entails a claim."""

from collections.abc import Sequence
from typing import Any

import transformers

from prag_ray.encode.batches import through
from prag_ray.encode.config import Device
from prag_ray.encode.networks import classifier
from prag_ray.errors import UserError

MAX_TOKENS = 512


class Entailment:
    def __init__(self, setting: str, model: str, batch_tokens: int, device: Device = "cpu") -> None:
        self._batch_tokens = batch_tokens
        self._tokenizer, self._model = classifier(
            transformers.AutoModelForSequenceClassification, setting, model, device
        )
        labels = {name.lower(): number for number, name in self._model.config.id2label.items()}
        if "entailment" not in labels:
            raise UserError(f"{setting}: '{model}' has no label 'entailment'. Name an NLI model.")
        self._label = labels["entailment"]

    def chances(self, premises: Sequence[str], claims: Sequence[str]) -> list[float]:
        def read(output: Any, _: object) -> list[float]:
            return output.logits.float().softmax(1)[:, self._label].tolist()

        pairs = list(zip(premises, claims, strict=True))
        return through(self._model, self._tokenizer, pairs, read, self._batch_tokens, MAX_TOKENS)
