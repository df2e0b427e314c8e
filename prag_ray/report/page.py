"""Fills the report's template. Everything that it is given is escaped."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from prag_ray.data.reviews.passages import readable

CONTEXT = 240  # characters of a review on each side of its citation

#: Each text metric's key, name, format and meaning.
ROWS = [
    ("relevance", "Relevance", ".3f", "cosine to the nearest sentence of the held-out review"),
    ("entail", "Entail", ".1%", "texts that a training review of the item entails"),
    ("d1", "D-1", ".3f", "distinct words over all words"),
    ("d2", "D-2", ".3f", "the same for pairs of words"),
    ("d1_sentence", "D-1 in a sentence", ".3f", "mean over texts"),
    ("d2_sentence", "D-2 in a sentence", ".3f", "mean over texts"),
    ("entr", "ENTR", ".2f", "geometric mean of 1-, 2- and 3-gram entropy, in bits"),
    ("usr", "USR", ".1%", "distinct texts"),
    ("mauve", "MAUVE", ".3f", "likeness to the held-out reviews"),
    ("fmr", "FMR", ".1%", "texts with the held-out review's feature, or as a proxy its top word"),
    ("fcr", "FCR", ".1%", "features that some text mentions"),
    ("div", "DIV", ".3f", "features that two texts share; lower is better"),
    ("n", "Texts scored", ",", ""),
    ("entail_n", "Texts judged", ",", ""),
]


def in_context(review: str, start: int, end: int) -> tuple[str, str, str]:
    """The text before a citation, the citation, and the text after it."""
    before, after = review[max(0, start - CONTEXT) : start], review[end : end + CONTEXT]
    return (
        "… " * (start > CONTEXT) + readable(before),
        readable(review[start:end]),
        readable(after) + " …" * (len(review) > end + CONTEXT),
    )


def render(**content: Any) -> str:
    loader = FileSystemLoader(Path(__file__).parent)
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters |= {"shown": format, "readable": readable}
    return environment.get_template("report.html.j2").render(rows=ROWS, **content)
