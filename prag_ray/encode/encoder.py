"""The sentence encoder Φ (PRAG §4.1)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from prag_ray.encode.config import Device, EncoderConfig
from prag_ray.encode.pretrained import by_length, converted, loading


def unit(vectors: np.ndarray) -> np.ndarray:
    """The vectors at length 1. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


class Encoder:
    """Any sentence-transformers model. Mean-pooled BERTs run on CTranslate2 on a CPU."""

    def __init__(self, config: EncoderConfig, device: Device = "cpu", threads: int = 1) -> None:
        from sentence_transformers import SentenceTransformer

        self._batch_tokens = config.batch_tokens
        self._fast = None
        with loading("encoder.model", config.model):
            self._model = SentenceTransformer(config.model, device=device)
        self.dimensions: int = self._model.encode(["a"]).shape[1]
        if device == "cuda":
            self._model.bfloat16()
        elif _is_mean_pooled_bert(self._model):
            import ctranslate2

            folder = converted(config.model, config.cpu_precision)
            self._fast = ctranslate2.Encoder(str(folder), intra_threads=threads)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors, `[len(texts), dimensions]`. Equal texts are encoded once."""
        if not texts:
            return np.zeros((0, self.dimensions), np.float32)
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        distinct = list(places)
        if self._fast:
            limit = self._model.max_seq_length
            tokens = self._model.tokenizer(distinct, truncation=True, max_length=limit).input_ids
            vectors = by_length(self._pool, tokens, list(map(len, tokens)), self._batch_tokens)
        else:
            lengths = [len(text) // 4 + 2 for text in distinct]  # tokens, near enough
            vectors = by_length(self._stock, distinct, lengths, self._batch_tokens)
        return unit(np.array(vectors, np.float32))[[places[text] for text in texts]]

    def _pool(self, tokens: list[list[int]]) -> list[np.ndarray]:
        assert self._fast
        states = np.asarray(self._fast.forward_batch(tokens).last_hidden_state)
        return [state[: len(ids)].mean(0) for state, ids in zip(states, tokens, strict=True)]

    def _stock(self, texts: list[str]) -> list[np.ndarray]:
        return list(self._model.encode(texts, batch_size=len(texts), show_progress_bar=False))


def _is_mean_pooled_bert(model: Any) -> bool:
    kinds = [type(module).__name__ for module in model]
    if kinds not in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"]):
        return False
    pooling = model[1].get_config_dict()
    return (
        model[0].auto_model.config.model_type == "bert"
        and pooling.get("pooling_mode") == "mean"
        and not model.default_prompt_name
    )
