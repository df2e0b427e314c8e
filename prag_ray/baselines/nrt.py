"""NRT, neural rating and tips generation (Li et al., 2017)."""

import torch
from torch import Tensor, nn

from prag_ray.baselines.base import Pairs, Setup, text_loss
from prag_ray.baselines.config import RecurrentConfig
from prag_ray.baselines.words import WordModel, small_embedding


class Nrt(WordModel):
    """r̂ = MLP([u, i]), and h₀ = tanh(W [u, i, r̂]) starts a GRU. `layers` are the MLP's."""

    def __init__(self, config: RecurrentConfig, setup: Setup) -> None:
        super().__init__(setup, config.width)
        self.users = small_embedding(setup.users, config.ids)
        self.items = small_embedding(setup.items, config.ids)
        self.rating = nn.Sequential()
        for inputs in [2 * config.ids] + [config.width] * (config.layers - 1):
            self.rating += nn.Sequential(nn.Linear(inputs, config.width), nn.Sigmoid())
        self.rating.append(nn.Linear(config.width, 1))
        self.encoder = nn.Linear(2 * config.ids + 1, config.width)
        self.gru = nn.GRU(config.width, config.width, batch_first=True)

    def forward(self, pairs: Pairs) -> dict[str, Tensor]:
        (read, following), (rating, start) = self.shifted(pairs.texts), self._encode(pairs)
        states, _ = self.gru(self.words(read), start)
        return {
            "text": text_loss(states, self.output, following),
            "rating": self.rating_loss(rating, pairs),
        }

    def write(self, pairs: Pairs) -> list[str]:
        return self.decode_recurrent(self.gru, self._encode(pairs)[1], len(pairs.users))

    def rate(self, pairs: Pairs) -> Tensor:
        return self._encode(pairs)[0]

    def _encode(self, pairs: Pairs) -> tuple[Tensor, Tensor]:
        ids = [self.users(self.tensor(pairs.users)), self.items(self.tensor(pairs.items))]
        rating = self.rating(torch.cat(ids, 1))
        return rating[:, 0], self.encoder(torch.cat([*ids, rating], 1)).tanh()[None]
