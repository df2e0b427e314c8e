"""The base of the baselines in which a pretrained GPT-2 goes on from prompt vectors."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoTokenizer, DynamicCache, GPT2Config, GPT2Model

from prag_ray.baselines.base import Baseline, Pairs, Setup, greedy, padded, text_loss
from prag_ray.baselines.config import Gpt2Config
from prag_ray.encode.pretrained import loading

END = 0
TOKENS_A_WORD = 2
FUSED_GELU = "gelu_pytorch_tanh"  # GPT-2's own function, in one pass


class Gpt2Model(Baseline):
    """GPT-2's first `layers`, with only the tokens that the training texts use."""

    pretrained = True

    def __init__(self, config: Gpt2Config, setup: Setup) -> None:
        super().__init__()
        with loading(f"{type(self).__name__.lower()}.model", config.model) as revision:
            self._tokenizer = AutoTokenizer.from_pretrained(config.model, revision=revision)
            layers = min(
                config.layers, GPT2Config.from_pretrained(config.model, revision=revision).n_layer
            )
            self.gpt2 = GPT2Model.from_pretrained(
                config.model,
                revision=revision,
                n_layer=layers,
                attn_pdrop=0,
                activation_function=FUSED_GELU,
            )
        self._tokens = [self._tokenizer.eos_token_id, *setup.vocabulary]
        self._numbers = {token: number for number, token in enumerate(self._tokens)}
        self.gpt2.wte = nn.Embedding.from_pretrained(self.gpt2.wte.weight[self._tokens], False)
        self._most, self.width = TOKENS_A_WORD * setup.max_words, self.gpt2.config.n_embd

    @classmethod
    def vocabulary(cls, config: Any, train: Pairs, size: int) -> list[int]:
        with loading(f"{cls.__name__.lower()}.model", config.model) as revision:
            tokenizer = AutoTokenizer.from_pretrained(config.model, revision=revision)
        used = {token for text in train.texts for token in tokenizer.encode(text)}
        return sorted(used - {tokenizer.eos_token_id})

    @classmethod
    def phases(cls, config: Any) -> list[Any]:
        return [config.model_copy(update={"epochs": config.warm_epochs}), config]

    def surprise(self, prompts: Tensor, texts: Sequence[str], shift: Tensor | int = 0) -> Tensor:
        """`prompts` are `[n, k, width]`. `shift` is added to every token's embedding."""
        rows = [
            [END, *[self._numbers[t] for t in tokens if t in self._numbers][: self._most], END]
            for tokens in self._tokenizer(list(texts)).input_ids
        ]
        tokens = self.tensor(padded(rows))
        read = torch.cat([prompts, self.gpt2.wte(tokens[:, :-1].clamp(min=0)) + shift], 1)
        states = self.gpt2(inputs_embeds=read, use_cache=False).last_hidden_state
        return text_loss(states[:, prompts.shape[1] :], self._logits, tokens[:, 1:])

    def decode(self, prompts: Tensor, shift: Tensor | int = 0) -> list[str]:
        cache = DynamicCache()  # given by position, as its argument's name varies by version
        self.gpt2(None, cache, inputs_embeds=prompts)

        def step(last: Tensor) -> Tensor:
            read = self.gpt2.wte(last[:, None]) + shift
            return self._logits(self.gpt2(None, cache, inputs_embeds=read)[0][:, 0])

        rows = greedy(step, self.tensor([END] * len(prompts)), END, self._most)
        return [self._tokenizer.decode([self._tokens[n] for n in row]).strip() for row in rows]

    def _logits(self, states: Tensor) -> Tensor:
        with torch.autocast(states.device.type, enabled=False):  # GPT-2's are too large for bf16
            return states.float() @ self.gpt2.wte.weight.T
