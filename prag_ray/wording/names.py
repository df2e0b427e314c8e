"""Finds people's names, which are never shown."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import Any

import transformers
from torch import Tensor

from prag_ray.encode.batches import through
from prag_ray.encode.config import Device
from prag_ray.encode.networks import classifier
from prag_ray.errors import UserError
from prag_ray.evidence.stems import has_content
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
        self._cased = self._tokenizer.tokenize("The") != self._tokenizer.tokenize("the")
        if not self._labels:
            raise UserError(
                f"check.names_model: '{config.names_model}' has no label PER. Name an NER model."
            )

    def found(self, texts: Sequence[str]) -> list[bool]:
        """Whether each text names a person."""

        def read(output: Any, mask: Tensor) -> list[bool]:
            chances = output.logits.float().softmax(-1)[..., self._labels].sum(-1)
            return ((chances * mask) > 0.5).any(1).tolist()

        asked = [text for text in texts if not self._is_common(text)]
        found = through(self._model, self._tokenizer, asked, read, self._batch_tokens)
        named = set(compress(asked, found))
        return [text in named for text in texts]

    def _is_common(self, text: str) -> bool:
        """Whether all its words are in lower case and in the model's vocabulary, as no name is."""
        words = [w for w in re.findall(r"[^\W\d_]+", text) if has_content(w.lower()) and w != "I"]
        whole = self._tokenizer.unk_token_id not in self._tokenizer.convert_tokens_to_ids(words)
        return self._cased and whole and "Will" not in text and all(map(str.islower, words))
