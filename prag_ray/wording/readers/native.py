"""Any seq2seq or chat model on transformers. On a GPU it runs in bf16, as T5 overflows in fp16."""

import torch

from prag_ray.encode.config import Device
from prag_ray.encode.networks import fast_dtype
from prag_ray.wording.language_model import LanguageModel
from prag_ray.wording.readers.local import LocalReader, Tokens


class NativeReader(LocalReader):
    @staticmethod
    def fits(language: LanguageModel, device: Device) -> bool:
        return True

    def __init__(self, language: LanguageModel, device: Device, threads: int) -> None:
        super().__init__(language)
        exact = device == "cpu" and language.config.cpu_precision == "float32"
        self._model = language.load(torch.float32 if exact else fast_dtype(device)).to(device)

    def _generate(self, prompts: list[Tokens]) -> list[tuple[Tokens, float]]:
        return self._language.generate(self._model, prompts, bad_words_ids=self._banned)

    @torch.inference_mode()
    def _score(self, prompts: list[Tokens], answers: list[Tokens]) -> list[list[float]]:
        return self._language.surprise(self._model, prompts, answers).tolist()
