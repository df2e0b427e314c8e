"""The sentence encoder Φ (PRAG §4.1)."""

from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from tokenizers import Tokenizer

from prag_ray.encode.batches import by_length, mean_state, through
from prag_ray.encode.config import Device, EncoderConfig
from prag_ray.encode.conversion import converted
from prag_ray.encode.pretrained import identity, loading
from prag_ray.encode.warm import warm

_TOKENIZER = "tokenizer.json"


def unit(vectors: np.ndarray) -> np.ndarray:
    """The vectors at length 1. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


class Encoder:
    """Any sentence-transformers model. Mean-pooled BERTs run on CTranslate2 on a CPU."""

    def __init__(
        self,
        config: EncoderConfig,
        device: Device = "cpu",
        threads: int = 1,
        adapter: Path | None = None,
    ) -> None:
        self._batch_tokens, self._fast = config.batch_tokens, None
        if device == "cpu" and (folder := _converted(config, adapter)):
            self._fast = ctranslate2.Encoder(str(folder), intra_threads=threads)
            self._tokenizer = Tokenizer.from_file(str(folder / _TOKENIZER))
        else:
            self._model = _load(config, device, adapter)
            if device == "cuda":
                self._model.bfloat16()
        self.dimensions: int = self.encode(["a"]).shape[1]

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors, `[len(texts), dimensions]`. Equal texts are encoded once."""
        if not texts:
            return np.zeros((0, self.dimensions), np.float32)
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        distinct = list(places)
        if self._fast:
            tokens = [encoding.ids for encoding in self._tokenizer.encode_batch(distinct)]
            vectors = self._unpadded(tokens)
        elif _is_mean_pooled(self._model):
            model, most = self._model[0].auto_model.eval(), self._model.max_seq_length
            vectors = through(
                model, self._model.tokenizer, distinct, mean_state, self._batch_tokens, most
            )
        else:
            lengths = [len(text) // 4 + 2 for text in distinct]  # tokens, near enough
            vectors = by_length(self._stock, distinct, lengths, self._batch_tokens)
        return unit(np.array(vectors, np.float32))[[places[text] for text in texts]]

    def _unpadded(self, tokens: list[list[int]]) -> list[np.ndarray]:
        """Padding moves a vector's last bits. Without it, a stored one equals one made afresh."""
        lengths, found = np.array(list(map(len, tokens))), dict[int, np.ndarray]()
        for length in np.unique(lengths).tolist():
            places = np.flatnonzero(lengths == length).tolist()
            alike = [tokens[place] for place in places]
            vectors = by_length(self._pool, alike, [length] * len(alike), self._batch_tokens)
            found.update(zip(places, vectors, strict=True))
        return [found[place] for place in range(len(tokens))]

    def _pool(self, tokens: list[list[int]]) -> list[np.ndarray]:
        assert self._fast
        return list(np.asarray(self._fast.forward_batch(tokens).last_hidden_state).mean(1))

    def _stock(self, texts: list[str]) -> list[np.ndarray]:
        return list(self._model.encode(texts, batch_size=len(texts), show_progress_bar=False))


def warm_encoder(config: EncoderConfig, device: Device, threads: int) -> Encoder:
    key = config, identity(config.model), device, threads
    return warm("encoder", key, partial(Encoder, config, device, threads))


def _load(config: EncoderConfig, device: Device, adapter: Path | None) -> Any:
    from sentence_transformers import SentenceTransformer  # takes seconds, and is seldom needed

    with loading("encoder.model", config.model) as revision:
        model = SentenceTransformer(config.model, device=device, revision=revision)
    if adapter:
        from peft import PeftModel

        PeftModel.from_pretrained(model[0].auto_model, str(adapter)).merge_and_unload()
    return model


def _converted(config: EncoderConfig, adapter: Path | None) -> Path | None:
    """A mean-pooled BERT with its tokenizer, which load without seconds of imports."""
    stock = cache(partial(_load, config, "cpu", adapter))

    def network() -> Any:
        bert = _is_mean_pooled(stock()) and stock()[0].auto_model.config.model_type == "bert"
        return stock()[0].auto_model if bert else None

    def add_tokenizer(out: Path) -> None:
        tokenizer = stock().tokenizer.backend_tokenizer
        tokenizer.no_padding()
        tokenizer.enable_truncation(stock().max_seq_length)
        tokenizer.save(str(out / _TOKENIZER))

    folder = converted(config.model, config.cpu_precision, network, adapter, add_tokenizer)
    return folder if (folder / _TOKENIZER).exists() else None


def _is_mean_pooled(model: Any) -> bool:
    kinds = [type(module).__name__ for module in model]
    if kinds not in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"]):
        return False
    pooling = model[1].get_config_dict()
    return pooling.get("pooling_mode") == "mean" and not model.default_prompt_name
