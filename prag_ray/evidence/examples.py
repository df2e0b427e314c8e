"""The bundled passages and clauses, which are model-written and model-labelled."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_ALONE = {"y": True, "n": False, "-": None}


class Passage(NamedTuple):
    domain: str
    label: str
    text: str
    rewrite: str


class Clause(NamedTuple):
    domain: str
    label: str
    topics: tuple[str, ...]
    alone: bool | None  # whether it can be printed with no other sentence, if that is known
    text: str


def bundled_passages() -> list[Passage]:
    """Whole sentences, labelled for what can be printed."""
    return [
        Passage(domain, label, text, text if rewrite == "=" else rewrite)
        for domain, label, text, rewrite in _rows("passages")
    ]


def bundled_clauses() -> list[Clause]:
    """Parts of sentences, labelled for what counts."""
    return [
        Clause(domain, label, () if topic == "-" else tuple(topic.split("+")), _ALONE[alone], text)
        for domain, label, topic, alone, text in _rows("clauses")
    ]


def bundled_translations() -> list[tuple[str, str]]:
    """Clauses in English, each with the same in another language."""
    return [(english, clause) for _, english, clause in _rows("translations")]


def _rows(folder: str) -> Iterator[list[str]]:
    for file in sorted(Path(__file__).with_name(folder).glob("*.tsv")):
        for line in file.read_text(encoding="utf-8").splitlines()[1:]:
            yield [file.stem, *line.split("\t")]
