"""Loads pretrained networks in the precision that the hardware is fastest in."""

from typing import Any

import torch
import transformers

from prag_ray.encode.pretrained import loading


def fast_dtype(device: str) -> torch.dtype:
    """bf16 wherever the hardware computes in it, which about doubles the speed."""
    able = torch.cpu.get_capabilities()
    return torch.bfloat16 if device == "cuda" or able.get("avx512_bf16") else torch.float32


def classifier(kind: Any, setting: str, model: str, device: str) -> tuple[Any, Any]:
    """The tokenizer, and the network as that `AutoModel` class loads it."""
    with loading(setting, model) as revision:
        network = kind.from_pretrained(model, revision=revision, dtype=fast_dtype(device)).to(
            device
        )
        return transformers.AutoTokenizer.from_pretrained(model, revision=revision), network
