"""Chooses the reader that runs a model."""

from pathlib import Path

from prag_ray.encode.config import Device
from prag_ray.wording.config import ReaderConfig
from prag_ray.wording.language_model import LanguageModel
from prag_ray.wording.readers.converted import ConvertedReader
from prag_ray.wording.readers.native import NativeReader
from prag_ray.wording.readers.reader import Reader

#: The first that `fits` is taken.
READERS = (ConvertedReader, NativeReader)


def open_reader(
    config: ReaderConfig, adapter: Path | None, device: Device = "cpu", threads: int = 1
) -> Reader:
    language = LanguageModel(config, adapter)
    return next(kind for kind in READERS if kind.fits(language, device))(language, device, threads)
