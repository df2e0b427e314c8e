"""Drafts for a user to correct: beam search that must use one of the keywords (PRAG §5.3)."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
import transformers
from torch import Tensor

from prag_ray.evidence.points import Point
from prag_ray.wording.language_model import LanguageModel
from prag_ray.wording.readers.reader import DECLINE, prompt
from prag_ray.wording.tuning.examples import Example

BEAMS = 3
URGE = 0.5  # added to a keyword's log-probability for each token written without one


class MustSay:
    """A logits processor. A text cannot end before it holds one of the token sequences."""

    def __init__(self, keywords: list[list[int]], ends: list[int], limit: int) -> None:
        self._keywords, self._ends, self._limit = keywords, ends, limit
        self._start: int | None = None

    def __call__(self, tokens: Tensor, scores: Tensor) -> Tensor:
        self._start = tokens.shape[1] if self._start is None else self._start
        for text, row in zip(tokens[:, self._start :].tolist(), scores, strict=True):
            if any(text[i : i + len(k)] == k for k in self._keywords for i in range(len(text))):
                continue
            row[self._ends] = -torch.inf
            begun = [k[n] for k in self._keywords for n in range(1, len(k)) if text[-n:] == k[:n]]
            firsts = [keyword[0] for keyword in self._keywords]
            if begun or self._limit - len(text) <= max(map(len, self._keywords)):
                kept = row[begun or firsts]
                row.fill_(-torch.inf)[begun or firsts] = kept
            else:
                row[firsts] = (row[firsts] + URGE * len(text)).clamp(max=0)
        return scores


def draft(language: LanguageModel, points: Sequence[Point], device: str) -> Iterator[Example]:
    model: Any = language.load(torch.bfloat16 if device == "cuda" else torch.float32).to(device)
    tokenizer, config = language.tokenizer, language.config
    ends = torch.tensor(model.generation_config.eos_token_id).flatten().tolist()
    for point in points:
        forms = [f" {form}" for word in point.keywords for form in (word, word.capitalize())]
        keywords = [tokenizer.encode(form, add_special_tokens=False) for form in forms]
        constraint = transformers.LogitsProcessorList(
            [MustSay(keywords, ends, config.max_tokens)] if keywords else []
        )
        tokens = language.prompt_tokens(
            [prompt(config, point.polarity, point.keywords, point.evidence)]
        )
        banned = [language.answer_tokens(DECLINE)[:-1]]
        [(answer, _)] = language.generate(
            model, tokens, num_beams=BEAMS, logits_processor=constraint, bad_words_ids=banned
        )
        yield Example(
            point.polarity, point.keywords, " ".join(point.evidence), language.decode([answer])[0]
        )
