"""The reader (PRAG §5.3): answers a question about the evidence, greedily and in batches."""

from collections.abc import Sequence

import torch

from prag_ray.encode.config import Device
from prag_ray.encode.pretrained import by_length, converted, loading
from prag_ray.explain.config import ReaderConfig
from prag_ray.explain.explanation import Polarity

_CONVERTIBLE = {"t5", "mt5", "bart"}


def prompt(
    config: ReaderConfig, polarity: Polarity, keywords: Sequence[str], evidence: Sequence[str]
) -> str:
    question = config.positive_question if polarity == "positive" else config.negative_question
    return f"{question} [{', '.join(keywords)}] {' '.join(evidence)}"


class Reader:
    """A seq2seq model: on CTranslate2 on a CPU, and in bf16 on a GPU (T5 overflows in fp16)."""

    def __init__(self, config: ReaderConfig, device: Device = "cpu", threads: int = 1) -> None:
        from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer

        self._config = config
        with loading("reader.model", config.model):
            self._tokenizer = AutoTokenizer.from_pretrained(config.model)
            kind = AutoConfig.from_pretrained(config.model).model_type
            if device == "cpu" and kind in _CONVERTIBLE:
                import ctranslate2

                folder = converted(config.model, config.cpu_precision)
                self._fast = ctranslate2.Translator(str(folder), intra_threads=threads)
                self._run = self._translate
            else:
                dtype = torch.bfloat16 if device == "cuda" else torch.float32
                self._model = AutoModelForSeq2SeqLM.from_pretrained(config.model, dtype=dtype)
                self._model.to(device)
                self._run = self._generate

    def answer(self, prompts: Sequence[str]) -> list[str]:
        if not prompts:
            return []
        limit = self._config.prompt_tokens
        tokens = self._tokenizer(list(prompts), truncation=True, max_length=limit).input_ids
        answers = by_length(self._run, tokens, list(map(len, tokens)), self._config.batch_tokens)
        return [
            text.strip() for text in self._tokenizer.batch_decode(answers, skip_special_tokens=True)
        ]

    def _translate(self, prompts: list[list[int]]) -> list[list[int]]:
        results = self._fast.translate_batch(
            [self._tokenizer.convert_ids_to_tokens(ids) for ids in prompts],
            beam_size=1,
            max_input_length=0,
            min_decoding_length=self._config.min_tokens,
            max_decoding_length=self._config.max_tokens,
        )
        return [self._tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]

    def _generate(self, prompts: list[list[int]]) -> list[list[int]]:
        batch = self._tokenizer.pad({"input_ids": prompts}, return_tensors="pt")
        return self._model.generate(
            **batch.to(self._model.device),
            num_beams=1,
            do_sample=False,
            no_repeat_ngram_size=0,  # it corrupts copied phrases
            min_new_tokens=self._config.min_tokens,
            max_new_tokens=self._config.max_tokens,
        ).tolist()
