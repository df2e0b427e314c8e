"""The reader (PRAG §5.3): answers a question about the evidence, greedily and in batches."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch

from prag_ray.encode.batches import by_length, overlapped
from prag_ray.encode.config import Device
from prag_ray.encode.pretrained import converted, fast_dtype
from prag_ray.evidence.citation import Polarity
from prag_ray.wording.config import ReaderConfig
from prag_ray.wording.language_model import LanguageModel

DECLINE = "none"  # the reader's answer when the evidence gives no reason

_CONVERTIBLE = {"t5", "mt5"}


class Answer(NamedTuple):
    text: str
    surprise: float  # −log p of the whole text


def prompt(
    config: ReaderConfig, polarity: Polarity, keywords: Sequence[str], evidence: Sequence[str]
) -> str:
    question = config.positive_question if polarity == "positive" else config.negative_question
    return f"{question} [{', '.join(keywords)}] {' '.join(evidence)}"


class Reader:
    """T5 models run on CTranslate2 on a CPU. On a GPU all run in bf16, as T5 overflows in fp16."""

    def __init__(
        self, config: ReaderConfig, adapter: Path | None, device: Device = "cpu", threads: int = 1
    ) -> None:
        self._language = language = LanguageModel(config, adapter)
        self._config, self._tokenizer = config, language.tokenizer
        self._decline = language.answer_tokens(DECLINE)[:-1]
        self._fast = None
        if device == "cpu" and language.architecture.model_type in _CONVERTIBLE:
            import ctranslate2

            folder = converted(config.model, config.cpu_precision, adapter, language.load)
            self._fast = ctranslate2.Translator(str(folder), intra_threads=threads)
        else:
            exact = device == "cpu" and config.cpu_precision == "float32"
            self._model = language.load(torch.float32 if exact else fast_dtype(device)).to(device)

    def answer(self, prompts: Sequence[str]) -> list[Answer]:
        if not prompts:
            return []
        tokenise = self._language.prompt_tokens
        found = overlapped(tokenise, self._answer, prompts, self._config.batch_tokens)
        tokens, surprises = zip(*found, strict=True)
        return list(map(Answer, self._language.decode(list(tokens)), surprises))

    def doubt(self, prompts: Sequence[str]) -> list[float]:
        """The chance that a tuned reader would decline. It costs a fraction of an answer."""
        return [math.exp(-s) for s in self.surprise(prompts, [DECLINE] * len(prompts), False)]

    def surprise(
        self, prompts: Sequence[str], answers: Sequence[str], whole: bool = True
    ) -> list[float]:
        """−log p that the reader gives each answer or, if not `whole`, that it starts so."""
        if not prompts:
            return []
        asked = self._language.prompt_tokens(list(prompts))
        given = [self._language.answer_tokens(a)[: None if whole else -1] for a in answers]
        pairs = list(zip(asked, given, strict=True))
        lengths = [len(prompt) + len(answer) for prompt, answer in pairs]
        return by_length(self._surprise, pairs, lengths, self._config.batch_tokens)

    def _answer(self, prompts: list[list[int]]) -> list[tuple[list[int], float]]:
        banned = [self._decline] if self._language.adapter else None  # `doubt` decides that
        if not self._fast:
            return self._language.generate(self._model, prompts, bad_words_ids=banned)
        results = self._fast.translate_batch(
            self._pieces(prompts),
            beam_size=1,
            return_scores=True,
            length_penalty=0,
            max_input_length=0,
            min_decoding_length=self._config.min_tokens,
            max_decoding_length=self._config.max_tokens,
            suppress_sequences=banned and self._pieces(banned),
        )
        return [
            (self._tokenizer.convert_tokens_to_ids(r.hypotheses[0]), -r.scores[0]) for r in results
        ]

    @torch.inference_mode()
    def _surprise(self, pairs: list[tuple[list[int], list[int]]]) -> list[float]:
        prompts, answers = map(list, zip(*pairs, strict=True))
        if not self._fast:
            return self._language.surprise(self._model, prompts, answers).sum(1).tolist()
        end = self._tokenizer.eos_token_id  # CTranslate2 adds it to every answer
        bare = [[token for token in answer if token != end] for answer in answers]
        results = self._fast.score_batch(self._pieces(prompts), self._pieces(bare))
        return [-sum(r.log_probs[: len(a)]) for r, a in zip(results, answers, strict=True)]

    def _pieces(self, texts: list[list[int]]) -> list[list[str]]:
        return [self._tokenizer.convert_ids_to_tokens(ids) for ids in texts]
