"""PRAG-SUM: a summariser (after Amplayo and Lapata, 2020) as the reader."""

import torch
from torch import Tensor

from prag_ray.baselines.base import Baseline, Pairs, Setup
from prag_ray.baselines.config import PretrainedConfig
from prag_ray.baselines.gpt2 import TOKENS_A_WORD
from prag_ray.encode.batches import by_length
from prag_ray.wording.config import ReaderConfig
from prag_ray.wording.language_model import LanguageModel

BATCH_TOKENS = 800  # a whole batch is mostly padding, and takes twice as long


class Summariser(Baseline):
    """T5 learns to recover a review from its nearest neighbours, and then reads the evidence."""

    reads_evidence = True
    needs_neighbours = True
    pretrained = True

    def __init__(self, config: PretrainedConfig, setup: Setup) -> None:
        super().__init__()
        most = TOKENS_A_WORD * setup.max_words
        reader = ReaderConfig(model=config.model, min_tokens=1, max_tokens=most)
        self._language = LanguageModel(reader, None, "sum.model")
        self.t5 = self._language.load(torch.float32, trainable=True)

    def forward(self, pairs: Pairs) -> dict[str, Tensor]:
        def losses(places: list[int]) -> tuple[Tensor, ...]:
            said = [self._language.answer_tokens(pairs.texts[place]) for place in places]
            surprise = self._language.surprise(self.t5, [prompts[p] for p in places], said)
            return (surprise.sum(1) / self.tensor(list(map(len, said)))).unbind()

        prompts = self._prompts(pairs)
        lengths = list(map(len, prompts))
        return {"text": torch.stack(by_length(losses, range(len(prompts)), lengths, BATCH_TOKENS))}

    def write(self, pairs: Pairs) -> list[str]:
        answers = self._language.generate(self.t5, self._prompts(pairs))
        return self._language.decode([tokens for tokens, _ in answers])

    def _prompts(self, pairs: Pairs) -> list[list[int]]:
        return self._language.prompt_tokens([f"summarize: {' '.join(e)}" for e in pairs.evidence])
