"""An NLI model's belief that a premise entails a claim."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import transformers

from prag_ray.encode.batches import through
from prag_ray.encode.config import Device
from prag_ray.encode.networks import classifier
from prag_ray.encode.pretrained import identity
from prag_ray.encode.warm import warm
from prag_ray.errors import UserError

MAX_TOKENS = 512
CPU_TOKENS = 512  # in a batch: a larger one is no faster there, and has more padding


class Entailment:
    def __init__(self, setting: str, model: str, batch_tokens: int, device: Device = "cpu") -> None:
        self._batch_tokens = min(batch_tokens, CPU_TOKENS) if device == "cpu" else batch_tokens
        self._tokenizer, self._model = classifier(
            transformers.AutoModelForSequenceClassification, setting, model, device
        )
        labels = {name.lower(): number for number, name in self._model.config.id2label.items()}
        if "entailment" not in labels:
            raise UserError(f"{setting}: '{model}' has no label 'entailment'. Name an NLI model.")
        self._label = labels["entailment"]
        if self._model.config.model_type == "deberta-v2":
            _narrow_positions(self._model.deberta.encoder)

    def chances(self, premises: Sequence[str], claims: Sequence[str]) -> list[float]:
        def read(output: Any, _: object) -> list[float]:
            return output.logits.float().softmax(1)[:, self._label].tolist()

        pairs = list(zip(premises, claims, strict=True))
        return through(self._model, self._tokenizer, pairs, read, self._batch_tokens, MAX_TOKENS)


def _narrow_positions(encoder: Any) -> None:
    """DeBERTa scores every token against all 512 distances, which is half its time on a clause.

    Up to a quarter of them, each distance has its own row, so the rest can be left out exactly.
    """
    if not encoder.relative_attention or (whole := encoder.position_buckets) <= 0:
        return

    def narrow(attention: Any, given: tuple[Any, ...], named: dict[str, Any]) -> Any:
        length = given[0].shape[1]
        attention.pos_ebd_size = span = length if length <= whole // 2 else whole
        return given, named | {
            "rel_embeddings": named["rel_embeddings"][whole - span : whole + span]
        }

    for layer in encoder.layer:
        layer.attention.self.register_forward_pre_hook(narrow, with_kwargs=True)


def warm_entailment(setting: str, model: str, batch_tokens: int, device: Device) -> Entailment:
    """Points and the check share one, if they name the same model."""
    load = partial(Entailment, setting, model, batch_tokens, device)
    return warm("entailment", (identity(model), batch_tokens, device), load)
