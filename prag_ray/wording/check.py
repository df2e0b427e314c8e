"""The check that holds a wording against its citation."""

import math
from collections.abc import Sequence

from prag_ray.encode.config import Device
from prag_ray.evidence.entailment import warm_entailment
from prag_ray.evidence.mentions.tagger import Taggers, as_read, tags
from prag_ray.wording.config import CheckConfig
from prag_ray.wording.grounding import is_copy, is_grounded


class Check:
    def __init__(self, config: CheckConfig, device: Device = "cpu") -> None:
        self._threshold, self._taggers = config.threshold, Taggers(device, 1)
        self._entailment = warm_entailment("check.model", config.model, config.batch_tokens, device)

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

    def passes_in(self, language: str, premise: str, wording: str) -> bool:
        """The NLI model knows English only, so the tagger must find the same verdict in both."""
        if not is_grounded(premise, wording, language):
            return False
        said = tags(self._taggers.of(language).encode(as_read([premise, wording])))
        return bool(said.praise.prod() > 0 and said.chance("verdict")[1] >= self._threshold)

    def leanings(self, texts: Sequence[str]) -> list[float]:
        """Log odds that each text is praise, by a model that shares no fault with the tagger."""
        good, bad = (
            self._entailment.chances(texts, [claim] * len(texts))
            for claim in ("This is good.", "This is bad.")
        )
        return [math.log((g + 1e-9) / (b + 1e-9)) for g, b in zip(good, bad, strict=True)]
