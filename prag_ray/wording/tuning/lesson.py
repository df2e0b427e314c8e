"""Tunes the reader on corrected answers (PRAG §5.3), as a low-rank adapter."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from prag_ray.data.storage.hashes import digest
from prag_ray.data.storage.location import Location
from prag_ray.encode.batches import by_length
from prag_ray.encode.networks import fast_dtype
from prag_ray.wording.config import ReaderConfig, TuningConfig
from prag_ray.wording.language_model import ADAPTER_FILES, LanguageModel
from prag_ray.wording.readers.reader import prompt
from prag_ray.wording.tuning.examples import Example

VALID_SHARE = 0.05
VERDICT_WEIGHT = 3  # of the first token, which says whether there is an answer at all
BATCH_TOKENS = 384


class _Tutor(nn.Module):
    """Runs a batch in groups of like length: padded whole, it would cost twice as much."""

    def __init__(self, language: LanguageModel, network: Any, examples: list[Example]) -> None:
        super().__init__()
        self.network, self._language = network, language
        texts = [prompt(language.config, e.polarity, e.keywords, [e.evidence]) for e in examples]
        self._prompts = language.prompt_tokens(texts)
        self._answers = [language.answer_tokens(example.text) for example in examples]

    def train(self, mode: bool = True) -> "_Tutor":
        return super().train(False)  # dropout only slows so short a training

    def forward(self, examples: Tensor) -> Tensor:
        numbers = examples.tolist()
        losses: dict[int, Tensor] = {}
        for short in (True, False):
            group = [n for n in numbers if (len(self._answers[n]) <= 3) == short]
            lengths = [len(self._prompts[n]) for n in group]
            losses.update(
                zip(group, by_length(self._losses, group, lengths, BATCH_TOKENS), strict=True)
            )
        return torch.stack([losses[number] for number in numbers])

    def _losses(self, numbers: list[int]) -> list[Tensor]:
        prompts, answers = [self._prompts[n] for n in numbers], [self._answers[n] for n in numbers]
        device, dtype = self.network.device.type, self.network.dtype
        with torch.autocast(device, torch.bfloat16, enabled=dtype == torch.bfloat16):
            surprise = self._language.surprise(self.network, prompts, answers)
        return list(VERDICT_WEIGHT * surprise[:, 0] + surprise[:, 1:].sum(1))


class ReaderLesson:
    """Goes on from `adapter` if there is one. Examples with one evidence stay on one side."""

    def __init__(
        self,
        examples: list[Example],
        reader: ReaderConfig,
        config: TuningConfig,
        adapter: Path | None,
        device: str,
    ) -> None:
        from peft import LoraConfig, get_peft_model

        language = LanguageModel(reader, adapter)
        self._network = language.load(fast_dtype(device), trainable=True)
        if not adapter:
            lora = LoraConfig(
                r=config.rank, lora_alpha=2 * config.rank, target_modules="all-linear"
            )
            self._network = get_peft_model(self._network, lora)
        self.model: nn.Module = _Tutor(language, self._network, examples)
        draws = np.array([int(digest(example.evidence), 16) / 16**16 for example in examples])
        held_out = (draws < VALID_SHARE) & (len(examples) >= 5 / VALID_SHARE)
        self.train, self.valid = np.flatnonzero(~held_out), np.flatnonzero(held_out)

    def batch(self, examples: np.ndarray) -> dict[str, Tensor]:
        return {"examples": torch.from_numpy(examples)}

    def losses(self, model: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        return {"answer": model(**batch)}

    def save(self, out: Location) -> dict[str, float]:
        from peft import get_peft_model_state_dict

        lora = self._network.peft_config["default"]
        layout = {
            "peft_type": "LORA",
            "r": lora.r,
            "lora_alpha": lora.lora_alpha,
            "target_modules": "all-linear",
        }
        weights = get_peft_model_state_dict(self._network, save_embedding_layers=False)
        halved = {name: weight.cpu().half() for name, weight in weights.items()}
        contents = (json.dumps(layout).encode() + b"\n", safetensors.torch.save(halved))
        for name, content in zip(ADAPTER_FILES, contents, strict=True):
            (out / "adapter" / name).write_bytes(content)
        return {"examples": len(self.train) + len(self.valid)}
