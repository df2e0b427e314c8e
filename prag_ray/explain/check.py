"""The check that holds a wording against its citation."""

from collections.abc import Sequence

from prag_ray.encode.config import Device
from prag_ray.explain.config import CheckConfig
from prag_ray.explain.entailment import Entailment
from prag_ray.explain.vocabulary import words

MIN_WORDS = 4


class Check:
    def __init__(self, config: CheckConfig, device: Device = "cpu") -> None:
        self._threshold = config.threshold
        self._entailment = Entailment("check.model", config.model, config.batch_tokens, device)

    def passes(self, premises: Sequence[str], wordings: Sequence[str]) -> list[bool]:
        """Whether each wording is long enough to say something, and follows from its premise."""
        asked = [i for i, wording in enumerate(wordings) if len(words(wording)) >= MIN_WORDS]
        chances = self._entailment.chances(
            [premises[i] for i in asked], [wordings[i] for i in asked]
        )
        passed = {i for i, chance in zip(asked, chances, strict=True) if chance >= self._threshold}
        return [i in passed for i in range(len(wordings))]
