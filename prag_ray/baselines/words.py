"""The base of the baselines that learn their words from nothing."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from prag_ray.baselines.base import Baseline, Pairs, Setup, greedy, padded

EDGE, UNKNOWN = 0, 1  # the first begins and ends a text

_TOKEN = re.compile(r"\w+(?:['’-]\w+)*|[^\w\s]")


def tokens(text: str) -> list[str]:
    return _TOKEN.findall(text.lower())


class WordModel(Baseline):
    def __init__(self, setup: Setup, width: int) -> None:
        super().__init__()
        self._words, self._most = ["<edge>", "<unknown>", *setup.vocabulary], setup.max_words
        self._numbers = {word: number for number, word in enumerate(self._words)}
        self.words = small_embedding(len(self._words), width)
        self.output = nn.Linear(width, len(self._words))

    @classmethod
    def vocabulary(cls, config: Any, train: Pairs, size: int) -> list[str]:
        counts = Counter(word for text in train.texts for word in tokens(text))
        return [word for word, _ in counts.most_common(size)]

    def numbers(self, words: Sequence[str]) -> list[int]:
        return [self._numbers.get(word, UNKNOWN) for word in words]

    def shifted(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The words that are read, and those that should follow them."""
        rows = self.tensor(padded([[EDGE, *self.numbers(tokens(t)), EDGE] for t in texts]))
        return rows[:, :-1].clamp(min=0), rows[:, 1:]

    def decode(self, step: Callable[[Tensor], Tensor], count: int) -> list[str]:
        """`step` takes the last words, and gives the states that follow."""

        def known(last: Tensor) -> Tensor:
            return self.output(step(last)).index_fill(1, self.tensor([UNKNOWN]), -torch.inf)

        rows = greedy(known, self.tensor([EDGE] * count), EDGE, self._most)
        texts = (" ".join(self._words[number] for number in row) for row in rows)
        return [re.sub(r" (?=[.,;:!?)])|(?<=\() ", "", text) for text in texts]

    def decode_recurrent(self, network: nn.RNNBase, state: Any, count: int) -> list[str]:
        def step(last: Tensor) -> Tensor:
            nonlocal state
            states, state = network(self.words(last[:, None]), state)
            return states[:, 0]

        return self.decode(step, count)


def small_embedding(count: int, width: int) -> nn.Embedding:
    embedding = nn.Embedding(count, width)
    nn.init.uniform_(embedding.weight, -0.1, 0.1)
    return embedding
