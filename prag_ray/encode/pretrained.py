"""Finds pretrained models by name or folder, and converts them for CTranslate2."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prag_ray.data.cache import cached
from prag_ray.data.hashes import digest
from prag_ray.errors import UserError

if TYPE_CHECKING:
    import torch


def identity(model: str) -> str:
    """Changes when the model does: its name, or the state of its folder's files."""
    if not Path(model).is_dir():
        return model
    files = sorted(file for file in Path(model).rglob("*") if file.is_file())
    return digest([(file.name, file.stat().st_size, file.stat().st_mtime) for file in files])


@contextmanager
def loading(setting: str, model: str) -> Iterator[None]:
    """Turns a failure to load `model` into a message about `setting`."""
    try:
        yield
    except (OSError, ValueError) as error:
        raise UserError(
            f"{setting}: cannot load '{model}' ({str(error).strip().splitlines()[0][:200]}). "
            "Give the name of a suitable Hugging Face model that can be downloaded, or its folder."
        ) from None


def converted(model: str, precision: str, adapter: Path | None, load: Callable[[], Any]) -> Path:
    """The model's folder in CTranslate2's format, converted once on each machine.

    `load` gives the network with `adapter` merged into it.
    """
    import ctranslate2

    converter = ctranslate2.converters.TransformersConverter(model)
    converter.load_model = lambda *_, **__: load()
    key = digest(identity(model), contents(adapter), precision, ctranslate2.__version__)
    return cached(f"models/{key}", lambda out: converter.convert(str(out), quantization=precision))


def contents(folder: Path | None) -> list[str]:
    """Hashes of the files in a small folder, such as an adapter's."""
    files = sorted(folder.glob("*.*")) if folder else []
    return [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]


def fast_dtype(device: str) -> "torch.dtype":
    """bf16 wherever the hardware computes in it, which about doubles the speed."""
    import torch

    able = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    return torch.bfloat16 if device == "cuda" or able.get("avx512_bf16") else torch.float32


def classifier(kind: Any, setting: str, model: str, device: str) -> tuple[Any, Any]:
    """The tokenizer, and the network as that `AutoModel` class loads it."""
    from transformers import AutoTokenizer

    with loading(setting, model):
        network = kind.from_pretrained(model, dtype=fast_dtype(device)).to(device)
        return AutoTokenizer.from_pretrained(model), network
