"""The bundled passages, which are model-written and model-labelled."""

from pathlib import Path
from typing import NamedTuple


class Passage(NamedTuple):
    domain: str
    label: str
    text: str
    rewrite: str


def bundled_passages() -> list[Passage]:
    return [
        Passage(file.stem, label, text, text if rewrite == "=" else rewrite)
        for file in sorted(Path(__file__).with_name("passages").glob("*.tsv"))
        for line in file.read_text(encoding="utf-8").splitlines()[1:]
        for label, text, rewrite in [line.split("\t")]
    ]
