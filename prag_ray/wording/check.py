"""The check that holds a wording against its citation."""

from collections.abc import Sequence

from prag_ray.encode.config import Device
from prag_ray.wording.config import CheckConfig
from prag_ray.wording.entailment import Entailment
from prag_ray.wording.grounding import is_copy, is_grounded


class Check:
    def __init__(self, config: CheckConfig, device: Device = "cpu") -> None:
        self._threshold = config.threshold
        self._entailment = Entailment("check.model", config.model, config.batch_tokens, device)

    def passes(self, premises: Sequence[str], wordings: Sequence[str]) -> list[bool]:
        """The cheap checks come first. Copies skip entailment, which sometimes rejects them."""
        pairs = list(zip(premises, wordings, strict=True))
        passed = [is_grounded(*pair) for pair in pairs]
        asked = [i for i, pair in enumerate(pairs) if passed[i] and not is_copy(*pair)]
        chances = self._entailment.chances(
            [premises[i] for i in asked], [wordings[i] for i in asked]
        )
        for i, chance in zip(asked, chances, strict=True):
            passed[i] = chance >= self._threshold
        return passed
