"""A seq2seq or chat model with its tokenizer and adapter, behind one interface."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor

from prag_ray.encode.pretrained import loading
from prag_ray.wording.config import ReaderConfig

BUNDLED_BASE = "google/flan-t5-base"
ADAPTER_FILES = ("adapter_config.json", "adapter_model.safetensors")


def starting_adapter(config: ReaderConfig) -> Path | None:
    """The adapter that the settings name. The bundled one fits only its own base model."""
    if config.adapter == "bundled":
        return Path(__file__).with_name("adapter") if config.model == BUNDLED_BASE else None
    return None if config.adapter == "none" else Path(config.adapter)


@dataclass
class LanguageModel:
    config: ReaderConfig
    adapter: Path | None
    setting: str = "reader.model"  # that names it, for messages

    @cached_property
    def architecture(self) -> Any:
        with loading(self.setting, self.config.model) as revision:
            return transformers.AutoConfig.from_pretrained(self.config.model, revision=revision)

    @property
    def is_chat(self) -> bool:
        return not self.architecture.is_encoder_decoder

    @cached_property
    def tokenizer(self) -> Any:
        with loading(self.setting, self.config.model) as revision:
            side = "left" if self.is_chat else "right"
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                self.config.model, revision=revision, padding_side=side
            )
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return tokenizer

    def load(self, dtype: torch.dtype = torch.float32, trainable: bool = False) -> Any:
        """The network. Its adapter is merged into it, unless it is to be trained further."""
        kind = (
            transformers.AutoModelForCausalLM
            if self.is_chat
            else transformers.AutoModelForSeq2SeqLM
        )
        with loading(self.setting, self.config.model) as revision:
            # On texts this short, fused attention has the slower backward pass.
            attention = "eager" if trainable else None
            model = kind.from_pretrained(
                self.config.model, revision=revision, dtype=dtype, attn_implementation=attention
            )
        if not self.adapter:
            return model
        from peft import PeftModel

        with loading("reader.adapter", str(self.adapter)):
            model = PeftModel.from_pretrained(model, str(self.adapter), is_trainable=trainable)
        with warnings.catch_warnings(action="ignore"):  # that T5's embeddings are not tied
            return model if trainable else model.merge_and_unload()

    def prompt_tokens(self, prompts: list[str]) -> list[list[int]]:
        cut = {"truncation": True, "max_length": self.config.prompt_tokens}
        if not self.is_chat:
            return self.tokenizer(prompts, **cut).input_ids
        tokens = self.tokenizer(prompts, add_special_tokens=False, **cut).input_ids
        texts = [
            f"{self.config.instruction}\n\n{text}" for text in self.tokenizer.batch_decode(tokens)
        ]
        if not self.tokenizer.chat_template:
            return self.tokenizer([f"{text}\nAnswer:\n" for text in texts]).input_ids
        chats = [[{"role": "user", "content": text}] for text in texts]
        return self.tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, return_dict=False
        )

    def answer_tokens(self, answer: str) -> list[int]:
        return [
            *self.tokenizer.encode(answer, add_special_tokens=False),
            self.tokenizer.eos_token_id,
        ]

    def generate(
        self,
        model: Any,
        prompts: list[list[int]],
        num_beams: int = 1,
        logits_processor: Sequence[Any] = (),
        **options: Any,
    ) -> list[tuple[list[int], float]]:
        """Each answer, and its −log p, which is NaN after a beam search."""
        batch = self.tokenizer.pad({"input_ids": prompts}, return_tensors="pt").to(model.device)
        defaults = {
            "num_beams": num_beams,
            "do_sample": False,
            "no_repeat_ngram_size": 0,  # it corrupts copied phrases
            "min_new_tokens": self.config.min_tokens,
            "max_new_tokens": self.config.max_tokens,
            "pad_token_id": self.tokenizer.pad_token_id,
        }
        steps = []

        def note(_: Tensor, scores: Tensor) -> Tensor:
            """Keeping every step's scores instead would take most of a GPU's memory."""
            steps.append(-scores.log_softmax(1).amax(1))
            return scores

        processors = transformers.LogitsProcessorList([*logits_processor, note])
        written = model.generate(
            **batch, **defaults | options, logits_processor=processors, return_dict_in_generate=True
        )
        tokens = written.sequences[:, batch.input_ids.shape[1] if self.is_chat else 1 :]
        if num_beams > 1:
            return [(answer, math.nan) for answer in tokens.tolist()]
        ends = torch.isin(tokens, torch.tensor(model.generation_config.eos_token_id).to(tokens))
        each = torch.stack(steps[: tokens.shape[1]], 1)
        surprise = each.masked_fill(ends.cumsum(1) > ends, 0).sum(1)
        return list(zip(tokens.tolist(), surprise.tolist(), strict=True))

    def decode(self, answers: list[list[int]]) -> list[str]:
        """The first line of each answer."""
        texts = self.tokenizer.batch_decode(answers, skip_special_tokens=True)
        return [text.strip().partition("\n")[0].strip() for text in texts]

    def surprise(self, model: Any, prompts: list[list[int]], answers: list[list[int]]) -> Tensor:
        """−log p of each token of each answer, `[n, longest]`, padded with 0."""
        labels = torch.nn.utils.rnn.pad_sequence([torch.tensor(a) for a in answers], True, -100)
        batch = self.tokenizer.pad({"input_ids": prompts}, return_tensors="pt").to(model.device)
        labels = labels.to(model.device)
        if self.is_chat:
            mask = torch.cat([batch.attention_mask, labels[:, :-1] >= 0], 1)
            logits = model(
                input_ids=torch.cat([batch.input_ids, labels[:, :-1].clamp(min=0)], 1),
                attention_mask=mask,
                position_ids=(mask.cumsum(1) - 1).clamp(min=0),
                use_cache=False,
                logits_to_keep=labels.shape[1],
            ).logits[:, -labels.shape[1] :]
        else:
            shifted = model.prepare_decoder_input_ids_from_labels(labels)
            logits = model(**batch, decoder_input_ids=shifted, use_cache=False).logits
        losses = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1).float(), labels.flatten(), reduction="none"
        )
        return losses.view_as(labels)
