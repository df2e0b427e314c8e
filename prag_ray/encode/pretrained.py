"""Finds pretrained models by name or folder, and converts them for CTranslate2."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from prag_ray.data.location import cached, digest
from prag_ray.errors import UserError

T = TypeVar("T")
R = TypeVar("R")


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


def converted(model: str, precision: str) -> Path:
    """The folder of the model in CTranslate2's format, converted once on each machine."""
    import ctranslate2

    converter = ctranslate2.converters.TransformersConverter(model)
    key = digest(identity(model), precision, ctranslate2.__version__)
    return cached(f"models/{key}", lambda out: converter.convert(str(out), quantization=precision))


def by_length(
    run: Callable[[list[T]], Sequence[R]],
    inputs: Sequence[T],
    lengths: Sequence[int],
    batch_tokens: int,
) -> list[R]:
    """`run` over batches of like length that pad to at most `batch_tokens`, in input order."""
    order = sorted(range(len(inputs)), key=lambda i: -lengths[i])
    results: dict[int, R] = {}
    while (done := len(results)) < len(order):
        batch = order[done : done + max(1, batch_tokens // max(1, lengths[order[done]]))]
        results.update(zip(batch, run([inputs[i] for i in batch]), strict=True))
    return [results[i] for i in range(len(inputs))]
