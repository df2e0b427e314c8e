"""Fills the report's template. Everything that it is given is escaped."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from prag_ray.data.reviews.passages import readable

CONTEXT = 240  # characters of a review on each side of its citation
PRODUCTS, PER_SIDE = 2000, 5  # that can be looked up, and the pros or cons of each

#: Each text metric's key, name and format.
ROWS = [
    ("relevance", "Relevance", ".3f"),
    ("entail", "Entail", ".1%"),
    ("d1", "D-1", ".3f"),
    ("d2", "D-2", ".3f"),
    ("d1_sentence", "D-1 in a sentence", ".3f"),
    ("d2_sentence", "D-2 in a sentence", ".3f"),
    ("entr", "ENTR", ".2f"),
    ("usr", "USR", ".1%"),
    ("mauve", "MAUVE", ".3f"),
    ("fmr", "FMR", ".1%"),
    ("fcr", "FCR", ".1%"),
    ("div", "DIV", ".3f"),
    ("n", "Texts scored", ","),
    ("entail_n", "Texts judged", ","),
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
    folder = Path(__file__).parent
    loader, script = FileSystemLoader(folder), (folder / "lookup.js").read_text("utf-8")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters |= {"shown": format, "readable": readable}
    environment.globals["measures"] = yaml.safe_load((folder / "measures.yaml").read_bytes())
    signature = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    own = {"rows": ROWS, "per_side": PER_SIDE, "script": script, "signature": signature}
    return environment.get_template("report.html.j2").render(**own, **content)
