"""What a baseline is given, and what it does."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

IGNORED = -100


class Pairs(NamedTuple):
    """Users and items are codes. `ratings` and `texts` are the labels, and are not for `write`.

    `features` come from the held-out review, so only an oracle reads them.
    """

    users: np.ndarray
    items: np.ndarray
    ratings: np.ndarray  # in standard deviations from the mean
    texts: Sequence[str]
    features: Sequence[str]
    evidence: Sequence[Sequence[str]]  # sentences from other reviews of the item

    def take(self, places: np.ndarray) -> "Pairs":
        columns: list[Any] = [
            column[places] if isinstance(column, np.ndarray) else [column[p] for p in places]
            for column in self
        ]
        return Pairs(*columns)


class Setup(NamedTuple):
    """What the data decides about a model."""

    users: int
    items: int
    max_words: int
    vocabulary: list[Any]


class Baseline(nn.Module):
    pretrained: ClassVar[bool] = False
    reads_evidence: ClassVar[bool] = False
    needs_neighbours: ClassVar[bool] = False  # as the evidence of a training review

    @classmethod
    def vocabulary(cls, config: Any, train: Pairs, size: int) -> list[Any]:
        return []

    @classmethod
    def phases(cls, config: Any) -> list[Any]:
        """The schedule of each phase of training."""
        return [config]

    def begin(self, phase: int) -> None:
        """Chooses the weights that learn."""

    def forward(self, pairs: Pairs) -> dict[str, Tensor]:
        """Each pair's losses, by name and with their weights."""
        raise NotImplementedError

    def write(self, pairs: Pairs) -> list[str]:
        raise NotImplementedError

    def rate(self, pairs: Pairs) -> Tensor | None:
        return None

    def tensor(self, values: Any, dtype: torch.dtype = torch.long) -> Tensor:
        return torch.as_tensor(values, dtype=dtype, device=next(self.parameters()).device)

    def rating_loss(self, predicted: Tensor, pairs: Pairs) -> Tensor:
        return (predicted - self.tensor(pairs.ratings, torch.float)).square()


def padded(rows: Sequence[Sequence[int]]) -> np.ndarray:
    table = np.full((len(rows), max(map(len, rows))), IGNORED)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return table


def text_loss(states: Tensor, output: Callable[[Tensor], Tensor], labels: Tensor) -> Tensor:
    """Each text's mean −log p. `output` is the dearest layer, so it sees no padding."""
    real = labels != IGNORED
    losses = nn.functional.cross_entropy(
        output(states[real]).float(), labels[real], reduction="none"
    )
    return losses.new_zeros(labels.shape).masked_scatter(real, losses).sum(1) / real.sum(1)


def greedy(step: Callable[[Tensor], Tensor], start: Tensor, end: int, most: int) -> list[list[int]]:
    """`step` takes the last token of each text, and gives the logits of the next."""
    tokens, ended = [start], torch.zeros_like(start, dtype=torch.bool)
    while len(tokens) <= most and not ended.all():
        tokens.append(step(tokens[-1]).argmax(-1))
        ended |= tokens[-1] == end
    return [row[: [*row, end].index(end)] for row in torch.stack(tokens[1:], 1).tolist()]
