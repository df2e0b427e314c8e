"""A T5 model on CTranslate2, which is fastest on a CPU."""

import ctranslate2

from prag_ray.encode.config import Device
from prag_ray.encode.conversion import converted
from prag_ray.wording.language_model import LanguageModel
from prag_ray.wording.readers.local import LocalReader, Tokens


class ConvertedReader(LocalReader):
    @staticmethod
    def fits(language: LanguageModel, device: Device) -> bool:
        return device == "cpu" and language.architecture.model_type in ("t5", "mt5")

    def __init__(self, language: LanguageModel, device: Device, threads: int) -> None:
        super().__init__(language)
        config, self._tokenizer = language.config, language.tokenizer
        folder = converted(config.model, config.cpu_precision, language.load, language.adapter)
        self._model = ctranslate2.Translator(str(folder), intra_threads=threads)

    def _generate(self, prompts: list[Tokens]) -> list[tuple[Tokens, float]]:
        results = self._model.translate_batch(
            self._spelled(prompts),
            beam_size=1,
            return_scores=True,
            length_penalty=0,
            max_input_length=0,
            min_decoding_length=self._config.min_tokens,
            max_decoding_length=self._config.max_tokens,
            suppress_sequences=self._banned and self._spelled(self._banned),
        )
        return [
            (self._tokenizer.convert_tokens_to_ids(r.hypotheses[0]), -r.scores[0]) for r in results
        ]

    def _score(self, prompts: list[Tokens], answers: list[Tokens]) -> list[list[float]]:
        end = self._tokenizer.eos_token_id  # CTranslate2 adds it to every answer
        bare = [[token for token in answer if token != end] for answer in answers]
        results = self._model.score_batch(self._spelled(prompts), self._spelled(bare))
        return [[-p for p in r.log_probs[: len(a)]] for r, a in zip(results, answers, strict=True)]

    def _spelled(self, texts: list[Tokens]) -> list[list[str]]:
        return [self._tokenizer.convert_ids_to_tokens(ids) for ids in texts]
