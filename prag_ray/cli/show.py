"""Prints explanations for people."""

import re
import shlex
import textwrap
from typing import Any

import pyarrow.compute as pc
from rich.console import Console

from prag_ray.data.location import Location, part
from prag_ray.data.passages import readable

EXAMPLES = 5
CITATIONS = 3

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def show_explanation(answer: dict[str, Any], items: Location) -> None:
    """`items` is the table of titles. Reviews are printed as plain text, never as markup."""
    console = Console(markup=False, highlight=False, emoji=False)

    def line(text: str, indent: int, style: str = "") -> None:
        margin = " " * indent
        text = textwrap.fill(
            _CONTROL.sub(" ", text), console.width, initial_indent=margin, subsequent_indent=margin
        )
        console.print(text, style=style, soft_wrap=True)

    titles = (items / part(0)).read_table().filter(pc.field("item") == answer["item"])["title"]
    name = f"{titles[0]} ({answer['item']})" if titles.drop_null() else answer["item"]
    whom = f" for {answer['user']}" if answer["user"] else ""
    line(f"{name}{whom}: predicted rating {answer['rating']:.2f}, {answer['polarity']}", 0, "bold")
    if answer["kind"] == "none":
        line(f"No explanation: {answer['reason']}.", 2)
    else:
        line(f"“{answer['text']}”" if answer["kind"] == "quoted" else answer["text"], 2, "green")
        line(f"{answer['kind']}; {answer['support']} of {answer['reviews']} reviews", 4, "dim")
    quoted: dict[str, list[str]] = {}
    for citation in answer["citations"][:CITATIONS]:
        quoted.setdefault(readable(citation["quote"]), []).append(citation["review_id"])
    for quote, reviews in quoted.items():
        line(f"[{', '.join(reviews)}] {quote}", 4, "dim")
    console.print()


def show_examples(root: Location, folder: str) -> None:
    """A few explanations of different items, and what to try next."""
    examples: list[dict[str, Any]] = []
    for file in (root / "explanations").children():
        shown = file.read_table().filter(pc.field("kind") != "none")
        examples += shown.slice(len(shown) // 2, 1).to_pylist()
        if len(examples) == EXAMPLES:
            break
    print()
    for answer in examples:
        show_explanation(answer, root / "items")
    pair = (
        examples[0]
        if examples
        else (root / "reviews" / part(0)).read_table().slice(0, 1).to_pylist()[0]
    )
    command = ["prag", "explain", folder, "--item", pair["item"], "--user", pair["user"]]
    print(f"Results: {root / 'explanations'} and {root / 'metrics.json'}")
    print(f"Report: {root / 'report.html'}")
    print(f"Try: {_CONTROL.sub(' ', shlex.join(command))}")
