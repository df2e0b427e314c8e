"""The small words of the languages beside English, by which its rules reach them."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import yaml

#: Lists whose words the English rules know by these names.
_GLOSSED = ("not", "the", "this", "is", "and", "it", "seems", "very", "great", "thing")
_WORD = re.compile(r"([^\W\d_]+)(?:['’](?=\w))?")


class Lexicon:
    def __init__(self, entries: dict[str, Any]) -> None:
        self._entries = entries
        self.name: str = entries["name"]
        self.probes: list[str] = entries["probes"]
        self.pattern = cache(self._pattern)
        self._english = lru_cache(maxsize=65536)(self._translated)

    def _pattern(self, *lists: str) -> str:
        """Matches a whole entry of one of those lists."""
        entries = (entry for name in lists for entry in self._entries[name].split())
        return rf"\b(?:{'|'.join(entries).replace('_', ' ')})\b"

    def has(self, name: str, text: str) -> bool:
        return bool(re.search(self.pattern(name), text, re.I))

    def opens(self, text: str, *lists: str) -> bool:
        return bool(re.match(self.pattern(*lists), text, re.I))

    def gloss(self, text: str) -> str:
        return " ".join(_WORD.sub(lambda word: f"{self._english(word[1].lower())} ", text).split())

    def _translated(self, word: str) -> str:
        for name in (*_GLOSSED, "grammar"):
            if re.fullmatch(self.pattern(name), word):
                return "" if name == "grammar" else name
        return word


@cache
def lexicons() -> dict[str, Lexicon]:
    entries = yaml.safe_load(Path(__file__).with_name("lexicons.yaml").read_bytes())
    return {code: Lexicon(own) for code, own in entries.items()}


def has_rules(language: str) -> bool:
    """Whether the cuts, the screens and the check can follow its words."""
    return language == "en" or language in lexicons()


def glossed(text: str, language: str) -> str:
    """With its small words in English, as "the rezepte is not lecker", for the rules on words."""
    return lexicon.gloss(text) if (lexicon := lexicons().get(language)) else text
