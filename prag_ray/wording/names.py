"""Finds people's names, which are never shown."""

from collections.abc import Sequence
from typing import Any

import transformers
from torch import Tensor

from prag_ray.encode.batches import through
from prag_ray.encode.config import Device
from prag_ray.encode.networks import classifier
from prag_ray.errors import UserError
from prag_ray.wording.config import CheckConfig


class Names:
    def __init__(self, config: CheckConfig, device: Device = "cpu") -> None:
        self._batch_tokens = config.batch_tokens
        self._tokenizer, self._model = classifier(
            transformers.AutoModelForTokenClassification,
            "check.names_model",
            config.names_model,
            device,
        )
        self._labels = [n for n, label in self._model.config.id2label.items() if "PER" in label]
        if not self._labels:
            raise UserError(
                f"check.names_model: '{config.names_model}' has no label PER. Name an NER model."
            )

    def found(self, texts: Sequence[str]) -> list[bool]:
        """Whether each text names a person."""

        def read(output: Any, mask: Tensor) -> list[bool]:
            chances = output.logits.float().softmax(-1)[..., self._labels].sum(-1)
            return ((chances * mask) > 0.5).any(1).tolist()

        return through(self._model, self._tokenizer, texts, read, self._batch_tokens)
