"""Two networks from a vector to its keywords: the paper's GPT-2, and a linear head.

Both take `vectors` `[n, d]` and `labels` `[n, 5]`, which are word numbers padded with −1.
"""

from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from prag_ray.encode.pretrained import loading
from prag_ray.retrieve.config import KeywordConfig
from prag_ray.retrieve.vocabulary import KEYWORDS

PREFIXES = 5


class LinearHead(nn.Module):
    """A softmax over the vocabulary."""

    def __init__(self, dimensions: int, words: int) -> None:
        super().__init__()
        self.words = nn.Linear(dimensions, max(words, 1))
        self._size, self._scale = words, dimensions**0.5

    @torch.no_grad()
    def start_from(self, vectors: Tensor, labels: Tensor) -> None:
        """Points each word at the mean vector of its reviews, which saves most of the training."""
        centre = vectors.float().mean(0)
        counts = torch.bincount(labels[labels >= 0], minlength=self.words.out_features)
        sums = torch.zeros_like(self.words.weight)
        for column in labels.T:
            sums.index_add_(0, column[column >= 0], vectors[column >= 0] - centre)
        self.words.weight.copy_(sums / (counts[:, None] + 2))
        self.words.bias.copy_((counts + 0.1).log() - self._scale * self.words.weight @ centre)

    def forward(self, vectors: Tensor, labels: Tensor) -> Tensor:
        chances = self.words(vectors * self._scale).log_softmax(1)
        picked = chances.gather(1, labels.clamp(min=0)) * (labels >= 0)
        return -picked.sum(1) / (labels >= 0).sum(1)

    def table(self) -> tuple[np.ndarray, np.ndarray]:
        """Each word's weights for a unit vector, and its bias."""
        weights, biases = (part.detach().cpu().numpy() for part in self.words.parameters())
        return weights * np.float32(self._scale), biases

    def decode(self, vectors: Tensor) -> list[list[int]]:
        # For a few vectors, the product is a quarter faster with the table on the left.
        columns = vectors.T.contiguous() * self._scale
        logits = torch.addmm(self.words.bias[:, None], self.words.weight, columns)
        return logits.T.contiguous().topk(min(KEYWORDS, self._size)).indices.tolist()


class DecoderHead(nn.Module):
    """GPT-2 writes the keywords after five prefix vectors made from the input vector.

    It keeps only the tokens that the vocabulary's words need. Token 0 ends the text.
    `layout` holds GPT-2's configuration and each word's tokens.
    """

    def __init__(self, dimensions: int, layout: dict[str, Any], beams: int) -> None:
        super().__init__()
        self.layout, self._beams, self._scale = layout, beams, dimensions**0.5
        self.gpt2 = transformers.GPT2LMHeadModel(
            transformers.GPT2Config.from_dict(layout["config"])
        )
        self.prefix = nn.Linear(dimensions, PREFIXES * self.gpt2.config.n_embd)
        self._words = {tuple(tokens): word for word, tokens in enumerate(layout["spellings"])}
        self._firsts = {tokens[0] for tokens in self._words}

    @classmethod
    def pretrained(cls, dimensions: int, words: list[str], config: KeywordConfig) -> "DecoderHead":
        with loading("keywords.model", config.model) as revision:
            tokenizer = transformers.AutoTokenizer.from_pretrained(config.model, revision=revision)
            source = transformers.GPT2LMHeadModel.from_pretrained(
                config.model, revision=revision, n_layer=config.layers
            )
        spellings = [tokenizer.encode(f" {word}", add_special_tokens=False) for word in words]
        kept = [tokenizer.eos_token_id, *sorted({t for tokens in spellings for t in tokens})]
        numbers = {token: number for number, token in enumerate(kept)}
        changes = {"vocab_size": len(kept), "bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
        layout = {
            "config": source.config.to_dict() | changes,
            "spellings": [[numbers[token] for token in tokens] for tokens in spellings],
        }
        head, weights = cls(dimensions, layout, config.beams), source.state_dict()
        for name in ("transformer.wte.weight", "lm_head.weight"):
            weights[name] = weights[name][kept]
        head.gpt2.load_state_dict(weights)
        return head

    def forward(self, vectors: Tensor, labels: Tensor) -> Tensor:
        spellings = self.layout["spellings"]
        texts = [[t for w in row if w >= 0 for t in spellings[w]] + [0] for row in labels.tolist()]
        tokens = nn.utils.rnn.pad_sequence([torch.tensor(t) for t in texts], True, -1)
        tokens = tokens.to(vectors.device)
        written = self.gpt2.transformer.wte(tokens[:, :-1].clamp(min=0))
        inputs = torch.cat([self._prefixes(vectors), written], 1)
        states = self.gpt2.transformer(inputs_embeds=inputs, use_cache=False).last_hidden_state
        real = tokens >= 0
        logits = self.gpt2.lm_head(states[:, PREFIXES - 1 :][real])
        losses = torch.zeros_like(tokens, dtype=logits.dtype)
        losses[real] = cross_entropy(logits, tokens[real], reduction="none")
        return losses.sum(1) / real.sum(1)

    def decode(self, vectors: Tensor) -> list[list[int]]:
        prefixes = self._prefixes(vectors)
        texts = self.gpt2.generate(
            inputs_embeds=prefixes,
            attention_mask=torch.ones_like(prefixes[..., 0], dtype=torch.long),
            num_beams=self._beams,
            max_new_tokens=3 * KEYWORDS,
            do_sample=False,
        )
        return [self._read(tokens) for tokens in texts.tolist()]

    def _prefixes(self, vectors: Tensor) -> Tensor:
        return self.prefix(vectors * self._scale).view(len(vectors), PREFIXES, -1)

    def _read(self, tokens: list[int]) -> list[int]:
        spelled: list[list[int]] = [[]]
        for token in filter(None, tokens):
            if token in self._firsts:  # the token holds a space
                spelled.append([])
            spelled[-1].append(token)
        found = [self._words[word] for word in map(tuple, spelled) if word in self._words]
        return list(dict.fromkeys(found))[:KEYWORDS]
