"""Prints explanations and recommendations for people."""

import re
import shlex
import textwrap
from typing import Any

import pyarrow.compute as pc
from rich.console import Console

from prag_ray.data.location import Location, part
from prag_ray.data.passages import readable
from prag_ray.pipeline.workspace import Workspace

EXAMPLES = 5
SESSIONS = 2
CITATIONS = 3

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def _line(text: str, indent: int = 0, style: str = "") -> None:
    """Reviews and titles are printed as plain text, never as markup."""
    console, margin = Console(markup=False, highlight=False, emoji=False), " " * indent
    text = textwrap.fill(
        _CONTROL.sub(" ", text), console.width, initial_indent=margin, subsequent_indent=margin
    )
    console.print(text, style=style, soft_wrap=True)


def show_explanation(answer: dict[str, Any], items: Location) -> None:
    """`items` is the table of titles."""
    titles = (items / part(0)).read_table().filter(pc.field("item") == answer["item"])["title"]
    name = f"{titles[0]} ({answer['item']})" if titles.drop_null() else answer["item"]
    whom = f" for {answer['user']}" if answer["user"] else ""
    _line(f"{name}{whom}: predicted rating {answer['rating']:.2f}, {answer['polarity']}", 0, "bold")
    _why(answer, 2, CITATIONS)
    print()


def show_examples(workspace: Workspace, folder: str) -> None:
    """A few explanations, a few recommendations, and what to try next."""
    root, commands = workspace.root, []
    print()
    if "explain" in workspace.stages:
        pair = _show_pairs(root)
        commands.append(["explain", folder, "--item", pair["item"], "--user", pair["user"]])
    sessions = (workspace.folder("report") / "sessions.json").read_json()
    for session in sessions[:SESSIONS]:
        _line(f"After {', '.join(session['session'])}:", 0, "bold")
        for rank, found in enumerate(session["next"], 1):
            _line(f"{rank}. {found['title']}", 2)
            if "explanation" in found:
                _why(found["explanation"], 5, 1)
        print()
    if sessions:
        commands.append(["recommend", folder, "--events", "FILE", "--to", "next.csv"])
    print(f"Metrics: {root / 'metrics.json'}")
    print(f"Report: {root / 'report.html'}")
    for command in commands:
        print(f"Try: prag {_CONTROL.sub(' ', shlex.join(command))}")


def _why(answer: dict[str, Any], indent: int, citations: int) -> None:
    if answer["kind"] == "none":
        _line(f"No explanation: {answer['reason']}.", indent)
        return
    _line(f"“{answer['text']}”" if answer["kind"] == "quoted" else answer["text"], indent, "green")
    _line(
        f"{answer['kind']}; {answer['support']} of {answer['reviews']} reviews", indent + 2, "dim"
    )
    quoted: dict[str, list[str]] = {}
    for citation in answer["citations"][:citations]:
        quoted.setdefault(readable(citation["quote"]), []).append(citation["review_id"])
    for quote, reviews in quoted.items():
        _line(f"[{', '.join(reviews)}] {quote}", indent + 2, "dim")


def _show_pairs(root: Location) -> dict[str, Any]:
    """Shows explanations of different items, and returns some pair."""
    examples: list[dict[str, Any]] = []
    for file in (root / "explanations").children():
        shown = file.read_table().filter(pc.field("kind") != "none")
        examples += shown.slice(len(shown) // 2, 1).to_pylist()
        if len(examples) == EXAMPLES:
            break
    for answer in examples:
        show_explanation(answer, root / "items")
    return (examples or (root / "reviews" / part(0)).read_table().slice(0, 1).to_pylist())[0]
