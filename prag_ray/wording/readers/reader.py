"""The reader (PRAG §5.3): answers a question about the evidence, greedily."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from prag_ray.evidence.citation import Polarity
from prag_ray.wording.config import ReaderConfig

DECLINE = "none"  # the reader's answer when the evidence gives no reason


class Answer(NamedTuple):
    text: str
    surprise: float  # −log p of the whole text


class Reader(Protocol):
    """Takes any number of prompts, and gives a result for each in their order."""

    def answer(self, prompts: Sequence[str]) -> list[Answer]: ...

    def surprise(
        self, prompts: Sequence[str], answers: Sequence[str], whole: bool = True, given: int = 0
    ) -> list[float]:
        """−log p that the reader gives each answer or, if not `whole`, that it starts so.

        The answer's first `given` tokens cost nothing.
        """


def prompt(
    config: ReaderConfig, polarity: Polarity, keywords: Sequence[str], evidence: Sequence[str]
) -> str:
    question = config.positive_question if polarity == "positive" else config.negative_question
    return f"{question} [{', '.join(keywords)}] {' '.join(evidence)}"


def doubt(reader: Reader, prompts: Sequence[str]) -> list[float]:
    """The chance that a tuned reader would decline. It costs a fraction of an answer."""
    return [math.exp(-s) for s in reader.surprise(prompts, [DECLINE] * len(prompts), False)]
