"""PETER, the personalised transformer, and PETER+ (Li, Zhang and Chen, 2021)."""

from typing import Any

import torch
from torch import Tensor, nn

from prag_ray.baselines.base import Pairs, Setup, text_loss
from prag_ray.baselines.config import PeterConfig
from prag_ray.baselines.words import EDGE, WordModel, small_embedding

RATING_WEIGHT = 0.1


class Peter(WordModel):
    """A causal transformer over [user, item, words], in which the user also sees the item.

    Position 0 gives the rating, and position 1 the text as a bag of words. That context task
    only helps training: it overfits long before the text does, and so has no say in stopping.
    """

    def __init__(self, config: PeterConfig, setup: Setup) -> None:
        super().__init__(setup, width := config.width)
        self.users, self.items = (small_embedding(n, width) for n in (setup.users, setup.items))
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, config.heads, 4 * width, 0.2, batch_first=True)
            for _ in range(config.layers)
        )
        self.rating = nn.Sequential(nn.Linear(width, width), nn.Sigmoid(), nn.Linear(width, 1))
        self.output.weight = self.words.weight  # helps PETER+ to repeat a rare feature

    def forward(self, pairs: Pairs) -> dict[str, Tensor]:
        read, following = self.shifted(pairs.texts)
        states, said = self._states(pairs, read), following > EDGE
        bag = self.output(states[:, 1]).log_softmax(1).gather(1, following.clamp(min=0))
        return {
            "text": text_loss(states[:, -read.shape[1] :], self.output, following),
            "context": self.training * -(bag * said).sum(1) / said.sum(1).clamp(min=1),
            "rating": RATING_WEIGHT * self.rating_loss(self.rating(states[:, 0])[:, 0], pairs),
        }

    def write(self, pairs: Pairs) -> list[str]:
        written = []

        def step(last: Tensor) -> Tensor:
            written.append(last)
            return self._states(pairs, torch.stack(written, 1))[:, -1]

        return self.decode(step, len(pairs.users))

    def rate(self, pairs: Pairs) -> Tensor:
        return self.rating(self._states(pairs, self.tensor([[]] * len(pairs.users)))[:, 0])[:, 0]

    def _prompt(self, pairs: Pairs) -> list[Tensor]:
        return [self.users(self.tensor(pairs.users)), self.items(self.tensor(pairs.items))]

    def _states(self, pairs: Pairs, read: Tensor) -> Tensor:
        states = torch.cat([torch.stack(self._prompt(pairs), 1), self.words(read)], 1)
        _, length, width = states.shape
        states = states * width**0.5 + _sinusoids(length, width).to(states)
        hidden = states.new_ones(length, length).triu(1).bool()
        hidden[0, 1] = False
        for layer in self.layers:
            states = layer(states, hidden)
        return states


class PeterPlus(Peter):
    """An oracle: the held-out review's feature follows the user and the item."""

    @classmethod
    def vocabulary(cls, config: Any, train: Pairs, size: int) -> list[str]:
        common = super().vocabulary(config, train, size)
        return list(dict.fromkeys([*common, *filter(None, train.features)]))

    def _prompt(self, pairs: Pairs) -> list[Tensor]:
        return [*super()._prompt(pairs), self.words(self.tensor(self.numbers(pairs.features)))]


def _sinusoids(length: int, width: int) -> Tensor:
    angles = torch.arange(length)[:, None] / 10_000 ** (torch.arange(width) // 2 * 2 / width)
    return torch.where(torch.arange(width) % 2 == 0, angles.sin(), angles.cos())
