"""Finds people's names, which are never shown."""

from collections.abc import Sequence

import torch

from prag_ray.encode.config import Device
from prag_ray.encode.pretrained import by_length, fast_dtype, loading
from prag_ray.errors import UserError
from prag_ray.explain.config import CheckConfig


class Names:
    def __init__(self, config: CheckConfig, device: Device = "cpu") -> None:
        from transformers import AutoModelForTokenClassification, AutoTokenizer

        self._batch_tokens = config.batch_tokens
        with loading("check.names_model", config.names_model):
            self._tokenizer = AutoTokenizer.from_pretrained(config.names_model)
            self._model = AutoModelForTokenClassification.from_pretrained(
                config.names_model, dtype=fast_dtype(device)
            ).to(device)
        self._labels = [n for n, label in self._model.config.id2label.items() if "PER" in label]
        if not self._labels:
            raise UserError(
                f"check.names_model: '{config.names_model}' has no label PER. Name an NER model."
            )

    def found(self, texts: Sequence[str]) -> list[bool]:
        """Whether each text names a person."""
        if not texts:
            return []
        tokens = self._tokenizer(list(texts), truncation=True).input_ids
        return by_length(self._run, tokens, list(map(len, tokens)), self._batch_tokens)

    @torch.inference_mode()
    def _run(self, tokens: list[list[int]]) -> list[bool]:
        batch = self._tokenizer.pad({"input_ids": tokens}, return_tensors="pt").to(
            self._model.device
        )
        chances = self._model(**batch).logits.float().softmax(-1)[..., self._labels].sum(-1)
        return ((chances * batch.attention_mask) > 0.5).any(1).tolist()
