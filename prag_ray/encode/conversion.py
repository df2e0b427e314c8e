"""Converts a pretrained model for CTranslate2, once on each machine."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import ctranslate2

from prag_ray.data.storage.cache import cached
from prag_ray.data.storage.hashes import digest
from prag_ray.encode.pretrained import REVISIONS, contents, identity


def converted(
    model: str,
    precision: str,
    load: Callable[[], Any],
    adapter: Path | None = None,
    complete: Callable[[Path], object] = lambda _: None,
) -> Path:
    """The model's folder, to which `complete` may add files.

    `load` gives the network with `adapter` merged into it. If it gives None, the folder is empty.
    """

    def convert(out: Path) -> None:
        if (network := load()) is None:
            return out.mkdir()
        converter = ctranslate2.converters.TransformersConverter(model, revision=revision)
        converter.load_model = lambda *_, **__: network
        converter.convert(str(out), quantization=precision)
        complete(out)
        return None

    revision = REVISIONS.get(model)
    key = digest(identity(model), revision, contents(adapter), precision, ctranslate2.__version__)
    return cached(f"models/{key}", convert)
