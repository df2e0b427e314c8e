"""Prints explanations, summaries and recommendations for people."""

import re
import shlex
import textwrap
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from rich.console import Console

from prag_ray.data.reviews.passages import readable
from prag_ray.data.storage.location import Location, shard_file
from prag_ray.lists.choice import Choice
from prag_ray.report.comparison import Table
from prag_ray.workspace.lister import StoredLister
from prag_ray.workspace.snapshot import Snapshot
from prag_ray.workspace.workspace import Workspace

EXAMPLES = 5
SESSIONS = 2
CELL = 80  # characters that a dry run shows
CITATIONS = 3
TOPICS = 3  # on each side of a summary that is not shown whole

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def _line(text: str, indent: int = 0, style: str = "") -> None:
    """Reviews and titles are printed as plain text, never as markup."""
    console, margin = Console(markup=False, highlight=False, emoji=False), " " * indent
    text = textwrap.fill(
        _CONTROL.sub(" ", text), console.width, initial_indent=margin, subsequent_indent=margin
    )
    console.print(text, style=style, soft_wrap=True)


def show_item(answer: dict[str, Any], items: Location) -> None:
    """`items` is the table of titles."""
    titles = (
        (items / shard_file(0)).read_table().filter(pc.field("item") == answer["item"])["title"]
    )
    _show_pair(answer | {"title": next(iter(titles.to_pylist()), None)})


def _show_pair(answer: dict[str, Any]) -> None:
    name = f"{answer['title']} ({answer['item']})" if answer["title"] else answer["item"]
    whom = f" for {answer['user']}" if answer["user"] else ""
    rating = "" if answer["rating"] is None else f"predicted rating {answer['rating']:.2f}, "
    _line(f"{name}{whom}: {rating}{answer['polarity']}", 0, "bold")
    _why(answer, 2, CITATIONS)
    print()


def show_summary(item: str, title: str | None, rows: list[dict[str, Any]], whole: bool) -> None:
    name = f"{title} ({item})" if title else item
    _line(f"{name}: {rows[0]['reviews']:,} reviews" if rows else name, 0, "bold")
    if not rows:
        _line("No topic is raised by enough reviewers.", 2)
    for row in (row for row in rows if whole or row["rank"] <= TOPICS):
        if row["rank"] == 1:
            _line("Pros" if row["polarity"] == "positive" else "Cons", 2)
        _line(_tally(row), 4)
        if row["text"]:
            _line(_sentence(row), 6, "green")
            if whole:
                _cited(row["citations"][:1], 8)
    print()


def show_related(
    models: dict[str, Snapshot],
    items: list[str],
    kind: str,
    choice: Choice,
    explain: bool,
    language: str | None,
) -> None:
    lister = StoredLister.of(models).load()
    lister.require_known(items)
    products, rows = lister.shelf.products, lister.related(items, kind, choice)
    if explain:
        from prag_ray.explain.explanation import Request, to_json
        from prag_ray.workspace.explainer import load_explainer

        asked = [Request(None, row["item"], "positive", items, language) for row in rows]
        for row, why in zip(
            rows, load_explainer(models["explainer"]).explain_list(asked), strict=True
        ):
            row["explanation"] = to_json(why)

    def name(item: str) -> str:
        [own] = products.fields(["title"], products.known([item]).tolist())
        return f"{own['title']} ({item})" if own["title"] else item

    _line(f"{'Like' if kind == 'similar' else 'With'} {', '.join(map(name, items))}:", 0, "bold")
    for rank, row in enumerate(rows, 1):
        cells = [name(row["item"]), *(f"{field} {row[field]}" for field in choice.fields)]
        _line(f"{rank}. {'; '.join(cells)}", 2)
        if explain:
            _why(row["explanation"], 5, 1)
    if not rows:
        _line("No product passes the filters.", 2)


def show_examples(workspace: Workspace, folder: str) -> None:
    """A few explanations, a few recommendations, and what to try next."""
    root, commands = workspace.root, []
    print()
    if "report" not in workspace.stages:
        print(
            f"Try: prag {_CONTROL.sub(' ', shlex.join(['related', folder, '--to', 'similar.csv']))}"
        )
        return
    examples = (workspace.folder("report") / "examples.json").read_json()
    pairs, sessions = examples["pairs"], examples["sessions"]
    shown = list({pair["item"]: pair for pair in pairs if pair["text"]}.values()) or pairs
    for pair in shown[:EXAMPLES]:
        _show_pair(pair)
    if shown:
        user = ["--user", shown[0]["user"]] if shown[0]["user"] else []
        commands.append(["explain", folder, "--item", shown[0]["item"], *user])
    for summary in examples.get("summaries", [])[:1]:
        show_summary(summary["item"], summary["title"], summary["rows"], whole=False)
        commands.append(["summarize", folder, "--item", summary["item"]])
    for session in sessions[:SESSIONS]:
        _line(f"After {', '.join(session['session'])}:", 0, "bold")
        for rank, found in enumerate(session["next"], 1):
            _line(f"{rank}. {found['title']}", 2)
            if not (why := found.get("explanation")):
                continue
            if why["reason"] in ("unknown item", "no reviews"):  # unknown to the reviews alone
                _line("No reviews yet.", 5)
            else:
                _why(why, 5, 1)
        print()
    if sessions:
        commands.append(["recommend", folder, "--events", "FILE", "--to", "next.csv"])
        for first in sessions[0]["next"][:1]:
            commands.append(["related", folder, "--item", first["item"], "--kind", "together"])
    commands.append(["serve", folder])
    print(f"Metrics: {root / 'metrics.json'}")
    print(f"Report: {root / 'report.html'}")
    for command in commands:
        print(f"Try: prag {_CONTROL.sub(' ', shlex.join(command))}")


def show_rows(name: str, table: pa.Table) -> None:
    _line(f"The first {name}, as read:", 0, "bold")
    for row in table.slice(0, EXAMPLES).to_pylist():
        cells = (
            f"{k}={str(v)[:CELL]}{'…' * (len(str(v)) > CELL)}"
            for k, v in row.items()
            if v not in (None, "")
        )
        _line(" | ".join(cells), 2)


def show_tables(tables: list[Table]) -> None:
    """The figures, without their intervals."""
    for table in (table for table in tables if table.name != "examples"):
        lines = [["", *(column.label for column in table.columns)]]
        lines += [[by, *(table.cell(row, c)[0] for c in table.columns)] for by, row in table.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        print(f"\n{table.title}")
        for label, *cells in lines:
            print(label.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
        if table.note:
            print(table.note)


def _why(answer: dict[str, Any], indent: int, citations: int) -> None:
    if answer["kind"] == "none":
        _line(f"No explanation: {answer['reason']}.", indent)
        return
    _line(_sentence(answer), indent, "green")
    _line(
        f"{answer['kind']}; {answer['support']} of {answer['reviews']} reviews", indent + 2, "dim"
    )
    if answer.get("topic"):
        _line(_tally(answer), indent + 2, "dim")
    _cited(answer["citations"][:citations], indent + 2)


def _sentence(answer: dict[str, Any]) -> str:
    return f"“{answer['text']}”" if answer["kind"] == "quoted" else answer["text"]


def _tally(row: dict[str, Any]) -> str:
    """As in "Seating: 14 praise it, 1 faults it"."""
    verbs = ("praise", "fault") if row["polarity"] == "positive" else ("fault", "praise")
    sides = zip((row["reviewers"], row["opposed"]), verbs, strict=True)
    counts = ", ".join(f"{n:,} {verb}{'s' * (n == 1)} it" for n, verb in sides if n)
    return f"{row['topic'][:1].upper()}{row['topic'][1:]}: {counts}"


def _cited(citations: list[dict[str, Any]], indent: int) -> None:
    quoted: dict[str, list[str]] = {}
    for citation in citations:
        quoted.setdefault(readable(citation["quote"]), []).append(citation["review_id"])
    for quote, reviews in quoted.items():
        _line(f"[{', '.join(reviews)}] {quote}", indent, "dim")
