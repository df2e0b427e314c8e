"""Att2Seq (Dong et al., 2017), without attention, as explainable recommendation uses it."""

import torch
from torch import Tensor, nn

from prag_ray.baselines.base import Pairs, Setup, text_loss
from prag_ray.baselines.config import RecurrentConfig
from prag_ray.baselines.words import WordModel, small_embedding


class Att2Seq(WordModel):
    """h₀ = c₀ = tanh(W [u, i]) starts each layer of an LSTM."""

    def __init__(self, config: RecurrentConfig, setup: Setup) -> None:
        super().__init__(setup, config.width)
        self.users = small_embedding(setup.users, config.ids)
        self.items = small_embedding(setup.items, config.ids)
        self.encoder = nn.Linear(2 * config.ids, config.layers * config.width)
        self.lstm = nn.LSTM(config.width, config.width, config.layers, batch_first=True)
        self.dropout = nn.Dropout(0.2)

    def forward(self, pairs: Pairs) -> dict[str, Tensor]:
        read, following = self.shifted(pairs.texts)
        states, _ = self.lstm(self.words(read), self._start(pairs))
        return {"text": text_loss(self.dropout(states), self.output, following)}

    def write(self, pairs: Pairs) -> list[str]:
        return self.decode_recurrent(self.lstm, self._start(pairs), len(pairs.users))

    def _start(self, pairs: Pairs) -> tuple[Tensor, Tensor]:
        ids = [self.users(self.tensor(pairs.users)), self.items(self.tensor(pairs.items))]
        hidden = torch.stack(self.encoder(torch.cat(ids, 1)).tanh().chunk(self.lstm.num_layers, 1))
        return hidden, hidden  # from an empty cell, the ids are soon forgotten
