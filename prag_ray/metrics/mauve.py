"""MAUVE, on a language model's features. It needs the optional GPL package `mauve-text`."""

from collections.abc import Sequence
from importlib.util import find_spec

import numpy as np
import torch
import transformers

from prag_ray.encode.batches import by_length
from prag_ray.encode.networks import fast_dtype
from prag_ray.encode.pretrained import loading

TEXTS = 500
MIN_TEXTS = 50
TOKENS = 40
INSTALL = "pip install '.[mauve]'"


def is_installed() -> bool:
    return find_spec("mauve") is not None


def mauve_scores(
    systems: dict[str, list[str]], references: Sequence[str], model: str, device: str
) -> dict[str, float]:
    """Each system's MAUVE against the references, from the state at each text's last token."""
    from mauve import compute_mauve

    with loading("evaluate.mauve_model", model) as revision:
        tokenizer = transformers.AutoTokenizer.from_pretrained(model, revision=revision)
        network = transformers.AutoModel.from_pretrained(
            model, revision=revision, dtype=fast_dtype(device)
        ).to(device)

    @torch.inference_mode()
    def last_states(tokens: list[list[int]]) -> list[np.ndarray]:
        padded = torch.nn.utils.rnn.pad_sequence([torch.tensor(ids) for ids in tokens], True)
        states = network(padded.to(device)).last_hidden_state.float().cpu().numpy()
        return [state[len(ids) - 1] for state, ids in zip(states, tokens, strict=True)]

    def features(texts: Sequence[str]) -> np.ndarray:
        tokens = tokenizer(list(texts[:TEXTS]), truncation=True, max_length=TOKENS).input_ids
        return np.array(by_length(last_states, tokens, list(map(len, tokens)), 1024))

    human = features(references)
    return {
        name: float(compute_mauve(p_features=human, q_features=features(texts)).mauve)
        for name, texts in systems.items()
        if len(texts) >= MIN_TEXTS
    }
