"""Finds pretrained models by name or folder."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from prag_ray.data.storage.hashes import digest
from prag_ray.errors import UserError

#: The commit of each model that a default or a preset names. Fingerprints hold only the name, so a
#: commit here never changes.
REVISIONS = {
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "cross-encoder/nli-deberta-v3-xsmall": "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    "distilbert/distilgpt2": "2290a62682d06624634c1f46a6ad5be0f47f38aa",
    "dslim/distilbert-NER": "dfa2838a127384aabb82ed7719e16dab84c42a2a",
    "google-bert/bert-base-cased": "cd5ef92a9fb2f889e972770a36d4ed042daf221e",
    "google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    "google/flan-t5-small": "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
    "nlptown/bert-base-multilingual-uncased-sentiment": "8f6f4e3a8f70be4b65d3a4a8762b6d781cda240d",
    "openai-community/gpt2": "607a30d783dfa663caf39e06633721c8d4cfcd7e",
    "sentence-transformers/all-MiniLM-L12-v2": "a50ef00143b4d5391434df20ae11632588ac25be",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
}


def identity(model: str) -> str:
    """Changes when the model does: its name, or the state of its folder's files."""
    if not Path(model).is_dir():
        return model
    files = sorted(file for file in Path(model).rglob("*") if file.is_file())
    return digest([(file.name, file.stat().st_size, file.stat().st_mtime) for file in files])


@contextmanager
def loading(setting: str, model: str) -> Iterator[str | None]:
    """Yields the revision to load. A failure to load `model` becomes a message about `setting`."""
    try:
        yield REVISIONS.get(model)
    except (OSError, ValueError) as error:
        raise UserError(
            f"{setting}: cannot load '{model}' ({str(error).strip().splitlines()[0][:200]}). "
            "Give the name of a suitable Hugging Face model that can be downloaded, or its folder."
        ) from None


def contents(folder: Path | None) -> list[str]:
    """Hashes of the files in a small folder, such as an adapter's."""
    files = sorted(folder.glob("*.*")) if folder else []
    return [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
