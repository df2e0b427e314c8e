"""An NLI model's belief that a premise entails a claim."""

from collections.abc import Sequence

import torch

from prag_ray.encode.config import Device
from prag_ray.encode.pretrained import by_length, fast_dtype, loading
from prag_ray.errors import UserError

MAX_TOKENS = 512


class Entailment:
    def __init__(self, setting: str, model: str, batch_tokens: int, device: Device = "cpu") -> None:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        self._batch_tokens = batch_tokens
        with loading(setting, model):
            self._tokenizer = AutoTokenizer.from_pretrained(model)
            self._model = AutoModelForSequenceClassification.from_pretrained(
                model, dtype=fast_dtype(device)
            ).to(device)
        labels = {name.lower(): number for number, name in self._model.config.id2label.items()}
        if "entailment" not in labels:
            raise UserError(f"{setting}: '{model}' has no label 'entailment'. Name an NLI model.")
        self._label = labels["entailment"]

    def chances(self, premises: Sequence[str], claims: Sequence[str]) -> list[float]:
        if not claims:
            return []
        batch = self._tokenizer(
            list(premises), list(claims), truncation=True, max_length=MAX_TOKENS
        )
        pairs = [
            dict(zip(batch, values, strict=True)) for values in zip(*batch.values(), strict=True)
        ]
        return by_length(self._run, pairs, list(map(len, batch.input_ids)), self._batch_tokens)

    @torch.inference_mode()
    def _run(self, pairs: list[dict[str, list[int]]]) -> list[float]:
        batch = self._tokenizer.pad(pairs, return_tensors="pt").to(self._model.device)
        return self._model(**batch).logits.float().softmax(1)[:, self._label].tolist()
