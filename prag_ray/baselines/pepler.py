"""PEPLER, personalised prompt learning (Li, Zhang and Chen, 2022)."""

import torch
from torch import Tensor

from prag_ray.baselines.base import Pairs, Setup
from prag_ray.baselines.config import Gpt2Config
from prag_ray.baselines.gpt2 import Gpt2Model
from prag_ray.baselines.words import small_embedding

RATING_WEIGHT = 0.01


class Pepler(Gpt2Model):
    """The user and the item are two prompt vectors, and r̂ = u · i.

    The prompts are tuned alone first, and then with GPT-2.
    """

    def __init__(self, config: Gpt2Config, setup: Setup) -> None:
        super().__init__(config, setup)
        self.users, self.items = (
            small_embedding(n, self.width) for n in (setup.users, setup.items)
        )

    def begin(self, phase: int) -> None:
        self.gpt2.requires_grad_(phase > 0)

    def forward(self, pairs: Pairs) -> dict[str, Tensor]:
        return {
            "text": self.surprise(self._prompts(pairs), pairs.texts),
            "rating": RATING_WEIGHT * self.rating_loss(self.rate(pairs), pairs),
        }

    def write(self, pairs: Pairs) -> list[str]:
        return self.decode(self._prompts(pairs))

    def rate(self, pairs: Pairs) -> Tensor:
        return self._prompts(pairs).prod(1).sum(1)

    def _prompts(self, pairs: Pairs) -> Tensor:
        ids = [self.users(self.tensor(pairs.users)), self.items(self.tensor(pairs.items))]
        return torch.stack(ids, 1)
