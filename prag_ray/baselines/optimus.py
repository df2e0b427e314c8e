"""PRAG-Optimus: a variational autoencoder of sentences (Li et al., 2020) as the reader."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import AutoTokenizer, BertModel

from prag_ray.baselines.base import Pairs, Setup
from prag_ray.baselines.config import OptimusConfig
from prag_ray.baselines.gpt2 import Gpt2Model
from prag_ray.encode.pretrained import loading

FREE_NATS = 0.5  # of KL in each dimension, which keep the decoder from ignoring z


class Optimus(Gpt2Model):
    """BERT gives q(z | text). GPT-2 gets z as a prompt vector, and added to every token.

    It learns as a plain autoencoder first, and writes from the mean z of the evidence.
    """

    reads_evidence = True

    def __init__(self, config: OptimusConfig, setup: Setup) -> None:
        super().__init__(config, setup)
        with loading("optimus.encoder_model", name := config.encoder_model) as revision:
            self._wordpieces = AutoTokenizer.from_pretrained(name, revision=revision)
            self.bert = BertModel.from_pretrained(name, revision=revision, add_pooling_layer=False)
        self.bert.requires_grad_(config.tune_encoder)
        self.bert.embeddings.requires_grad_(False)
        self.posterior = nn.Linear(self.bert.config.hidden_size, 2 * config.latent)
        self.inject = nn.Linear(config.latent, 2 * self.width)
        nn.init.normal_(self.inject.weight, std=0.02)
        nn.init.zeros_(self.inject.bias)
        nn.init.constant_(self.posterior.bias[config.latent :], -2)
        self._variational = True

    def begin(self, phase: int) -> None:
        self._variational = phase > 0

    def forward(self, pairs: Pairs) -> dict[str, Tensor]:
        mean, log_variance = self._encode(pairs.texts)
        noise = torch.randn_like(mean) * (log_variance / 2).exp()
        z = mean + (self.training and self._variational) * noise
        kl = self._variational * (mean.square() + log_variance.exp() - 1 - log_variance) / 2
        prompt, shift = self.inject(z)[:, None].chunk(2, -1)
        return {
            "text": self.surprise(prompt, pairs.texts, shift),
            "kl": (kl.mean(0) - FREE_NATS).relu().sum().expand(len(z)) / self._most,
        }

    def write(self, pairs: Pairs) -> list[str]:
        means, _ = self._encode([text for evidence in pairs.evidence for text in evidence])
        z = torch.stack([own.mean(0) for own in means.split(list(map(len, pairs.evidence)))])
        return self.decode(*self.inject(z)[:, None].chunk(2, -1))

    def _encode(self, texts: Sequence[str]) -> tuple[Tensor, ...]:
        batch = self._wordpieces(list(texts), padding=True, truncation=True, max_length=self._most)
        inputs = {name: self.tensor(ids) for name, ids in batch.items()}
        real = inputs["attention_mask"][..., None]
        states = (self.bert(**inputs)[0] * real).sum(1) / real.sum(1)
        states = nn.functional.layer_norm(states, states.shape[1:])  # or z is lost in its noise
        return self.posterior(states).float().chunk(2, 1)
