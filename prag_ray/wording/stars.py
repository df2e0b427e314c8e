"""A second opinion on the side of a sentence that is not English."""

from collections.abc import Sequence
from typing import Any

import transformers

from prag_ray.encode.batches import through
from prag_ray.encode.config import Device
from prag_ray.encode.networks import classifier
from prag_ray.wording.config import CheckConfig

MAX_TOKENS = 512


class Stars:
    """A classifier whose labels run from the worst verdict to the best."""

    def __init__(self, config: CheckConfig, device: Device = "cpu") -> None:
        self._batch_tokens = config.batch_tokens
        kind = transformers.AutoModelForSequenceClassification
        self._tokenizer, self._model = classifier(
            kind, "check.sides_model", config.sides_model, device
        )

    def leanings(self, texts: Sequence[str]) -> list[float]:
        """Log odds that each text is praise. A middle label counts for neither side."""

        def read(output: Any, _: object) -> list[float]:
            logits = output.logits.float()
            half = logits.shape[1] // 2
            return (logits[:, -half:].logsumexp(1) - logits[:, :half].logsumexp(1)).tolist()

        return through(self._model, self._tokenizer, texts, read, self._batch_tokens, MAX_TOKENS)
