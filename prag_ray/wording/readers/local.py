"""What the readers that run in this process share: tokens, and batches of like length."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from prag_ray.encode.batches import by_length, overlapped
from prag_ray.wording.language_model import LanguageModel
from prag_ray.wording.readers.reader import DECLINE, Answer

Tokens = list[int]


class LocalReader(ABC):
    def __init__(self, language: LanguageModel) -> None:
        self._language, self._config = language, language.config
        # A tuned reader may not decline here, as `doubt` decides that.
        self._banned = [language.answer_tokens(DECLINE)[:-1]] if language.adapter else None

    def answer(self, prompts: Sequence[str]) -> list[Answer]:
        if not prompts:
            return []
        tokenise = self._language.prompt_tokens
        found = overlapped(tokenise, self._generate, prompts, self._config.batch_tokens)
        tokens, surprises = zip(*found, strict=True)
        return list(map(Answer, self._language.decode(list(tokens)), surprises))

    def surprise(
        self, prompts: Sequence[str], answers: Sequence[str], whole: bool = True, given: int = 0
    ) -> list[float]:
        if not prompts:
            return []
        asked = self._language.prompt_tokens(list(prompts))
        said = [self._language.answer_tokens(a)[: None if whole else -1] for a in answers]
        pairs = list(zip(asked, said, strict=True))
        lengths = [len(prompt) + len(answer) for prompt, answer in pairs]

        def score(batch: list[tuple[Tokens, Tokens]]) -> list[float]:
            found = self._score([prompt for prompt, _ in batch], [answer for _, answer in batch])
            return [sum(tokens[given:]) for tokens in found]

        return by_length(score, pairs, lengths, self._config.batch_tokens)

    @abstractmethod
    def _generate(self, prompts: list[Tokens]) -> list[tuple[Tokens, float]]:
        """One batch's answers, each with its −log p."""

    @abstractmethod
    def _score(self, prompts: list[Tokens], answers: list[Tokens]) -> list[list[float]]:
        """−log p of each token of each answer in one batch."""
