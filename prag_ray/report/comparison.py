"""The tables of the comparison, for the report, the terminal and CSV."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from prag_ray.metrics.comparison import QUESTIONS
from prag_ray.metrics.mauve import INSTALL, is_installed
from prag_ray.report.page import ROWS

LABELS = {
    "prag": "PRAG, as shipped",
    "paper": "PRAG, as in the paper",
    "att2seq": "Att2Seq",
    "nrt": "NRT",
    "peter": "PETER",
    "peter+": "PETER+ (oracle)",
    "pepler": "PEPLER",
    "sum": "SUM",
    "optimus": "Optimus",
    "constant": "Control: “It is great.”",
    "random": "Control: random passage",
    "central": "Control: central passage",
    "user_tied": "PRAG, tied to the user",
    "item_tied": "PRAG, tied to the item",
    "second_encoder": "PRAG, second encoder",
    "no_marginalisation": "No marginalisation",
    "no_keywords": "No keywords of the user",
    "no_filter": "No evidence filter",
    "no_tuning": "Untuned reader",
    "no_check": "No check",
}


class Column(NamedTuple):
    key: str
    label: str
    style: str = ""


_SHOWN = ("entail", "d1", "d2", "entr", "usr", "mauve", "fmr", "relevance")
_TEXTS = [
    Column("coverage", "Has text", ".1%"),
    Column("n", "N", ","),
    Column("entail_n", "Judged", ","),
    *(Column(*row) for key in _SHOWN for row in ROWS if row[0] == key),
]


class Table(NamedTuple):
    name: str
    title: str
    columns: list[Column]
    rows: list[tuple[str, Mapping[str, Any]]]

    def cell(self, figures: Mapping[str, Any], column: Column) -> tuple[str, str]:
        """The value as it is shown, and its interval."""
        if column.key not in figures:
            return "–", ""
        value, *bounds = (figures.get(column.key + end) for end in ("", "_low", "_high"))
        interval = " to ".join(format(bound, column.style) for bound in bounds if bound is not None)
        return format(value, column.style), interval

    @property
    def note(self) -> str:
        lacks = any(column.key == "mauve" for column in self.columns) and not is_installed()
        return f"For MAUVE: {INSTALL}" if lacks else ""

    def flat(self) -> list[dict[str, Any]]:
        """Rows with the same keys. Text metrics come with those that the page has no room for."""
        shown = [column.key + end for column in self.columns for end in ("", "_low", "_high")]
        given = [key for _, figures in self.rows for key in figures]
        keys = [key for key in shown if key in given or key == "mauve"]
        keys += [key for key in given if self.columns == _TEXTS and not key.startswith("rmse")]
        blank = {"mauve": self.note or None}
        return [
            {"system": label} | {key: figures.get(key, blank.get(key)) for key in keys}
            for label, figures in self.rows
        ]


def tables(figures: Mapping[str, Any]) -> list[Table]:
    """Those that have rows."""
    systems, metrics = figures["systems"], figures["metrics"]

    def rows(names: Iterable[str], key: str) -> list[tuple[str, Mapping[str, Any]]]:
        return [(LABELS.get(name, name), systems[name]) for name in names if key in systems[name]]

    ablations = [name for name in systems if name.startswith("no_") and name in LABELS]
    main = [name for name in systems if name not in ablations]
    questions = [
        column
        for name in QUESTIONS
        for column in (Column(name, name.capitalize(), "+d"), Column(f"{name}_n", "N", ","))
    ]
    accuracy = [
        Column(f"{name.lower()}_at_20", f"{name}@20", ".4f") for name in ("HR", "MRR", "NDCG")
    ]
    models = {
        name: found | {"of": metrics["recommender"]["targets"], "missing": 0}
        for name, found in metrics.get("sessions", {}).items()
    }
    every = [
        Table("texts", "Explanations (the paper's Table 1)", _TEXTS, rows(main, "n")),
        Table(
            "ratings",
            "Ratings (Table 2)",
            [Column("rmse", "RMSE", ".4f"), Column("rmse_n", "N", ",")],
            rows(main, "rmse"),
        ),
        Table(
            "human",
            "PRAG's wins less its losses, as people rated them (Table 3)",
            questions,
            [(LABELS.get(name, name), found) for name, found in figures["human"].items()],
        ),
        Table(
            "examples",
            "Examples (Table 4)",
            [Column("pair", "User and item"), Column("text", "Text")],
            [row for example in figures["examples"] for row in _example(example)],
        ),
        Table(
            "agreement",
            "Agreement@5 of the user-tied and item-tied retrievers (Table 5)",
            [Column("agreement", "Shared passages", ".2f"), Column("n", "N", ",")],
            _agreement(metrics.get("explanations", {})),
        ),
        Table(
            "ablations", "Ablations", _TEXTS, rows(["prag", *ablations], "n") if ablations else []
        ),
        Table(
            "next_items",
            "Next items",
            [*accuracy, Column("of", "N", ","), Column("missing", "Missing", ",")],
            list((models | figures["lists"]).items()),
        ),
    ]
    return [table for table in every if table.rows]


def _example(example: Mapping[str, Any]) -> list[tuple[str, Mapping[str, Any]]]:
    said = [
        ("Held-out review", example["sentence"]),
        *(("Retrieved with marginalisation", text) for text in example["marginalised"]),
        *(("Retrieved without", text) for text in example["plain"]),
        *((LABELS.get(name, name), text) for name, text in example.get("texts", {}).items()),
    ]
    return [
        (by, {"pair": f"{example['user']}, {example['item']}", "text": text}) for by, text in said
    ]


def _agreement(found: Mapping[str, Any]) -> list[tuple[str, Mapping[str, Any]]]:
    keys = {"Retrievers": "agreement_at_5", "Random": "agreement_at_5_random"}
    return [
        (
            label,
            {f"agreement{end}": found[key + end] for end in ("", "_low", "_high")}
            | {"n": found["agreement_n"]},
        )
        for label, key in keys.items()
        if key in found
    ]
