"""The editor's sheet, and the list of banned phrases."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa

from prag_ray.data.read.columns import named
from prag_ray.data.read.source import Source
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.output import is_csv, unescaped, write_csv
from prag_ray.data.storage.tables import rows_of
from prag_ray.errors import UserError
from prag_ray.moderation.decision import ID, Verb, mark, plain

MAX_TEXT, MAX_PHRASES, MAX_LIST = 500, 10_000, 1_000_000  # characters, phrases, bytes
XLSX_ROWS = 1_048_575

SHEET = pa.schema(
    {
        **dict.fromkeys(("item", "title", "polarity", "topic", "text"), pa.string()),
        **dict.fromkeys(("decision", "new_text", "status", "decided", "kind"), pa.string()),
        **dict.fromkeys(("support", "reviewers", "opposed", "reviews"), pa.int32()),
        **dict.fromkeys(
            ("citation", "also_cited", "review_id", "language", "keywords", "id"), pa.string()
        ),
    }
)

_WIDTHS = {"title": 30, "text": 70, "new_text": 50, "citation": 70, "also_cited": 70}
_VERBS: dict[str, Verb] = {
    **dict.fromkeys(("approve", "approved"), "approve"),
    **dict.fromkeys(("hide", "hidden"), "hide"),
    **dict.fromkeys(("edit", "edited"), "edit"),
    "clear": "clear",
}


class Marked(NamedTuple):
    """A row on which the editor has decided."""

    where: str
    id: str
    decision: Verb
    text: str
    new_text: str
    cells: dict[str, str]


def is_xlsx(file: Location) -> bool:
    return file.name.lower().endswith(".xlsx")


def write_sheet(tables: Iterable[pa.Table], rows: int, to: Location) -> None:
    batches = (batch for table in tables for batch in table.to_batches())
    if is_csv(to):
        return write_csv(SHEET, batches, to)
    if rows > XLSX_ROWS:
        raise UserError(f"--to {to}: {rows:,} rows are too many for xlsx. Name a .csv file.")
    import xlsxwriter

    with xlsxwriter.Workbook(content := io.BytesIO(), {"constant_memory": True}) as book:
        sheet, wrapped = book.add_worksheet("sentences"), {"text_wrap": True, "num_format": "@"}
        for name, width in _WIDTHS.items():
            place = SHEET.names.index(name)
            sheet.set_column(place, place, width, book.add_format(wrapped))
        sheet.write_row(0, 0, SHEET.names, book.add_format({"bold": True}))
        for number, row in enumerate((row for batch in batches for row in batch.to_pylist()), 1):
            for place, value in enumerate(row.values()):
                write = sheet.write_string if isinstance(value, str) else sheet.write
                write(number, place, value)
        place, choices = SHEET.names.index("decision"), ["approve", "hide", "clear"]
        sheet.data_validation(1, place, rows + 1, place, {"validate": "list", "source": choices})
        sheet.autofilter(0, 0, rows, len(SHEET) - 1)
        sheet.freeze_panes(1, 0)
    return to.write_bytes(content.getvalue())


def read_sheet(source: Source, needed: tuple[str, ...] = ()) -> Iterator[Marked]:
    """Only the `id` says which sentence a row is, as a spreadsheet may change any other cell."""
    with source.open(source.refuse) as batches:
        columns = {n: own for n in SHEET.names if (own := named(batches.schema.names, [n]))}
        if lacking := [name for name in ("id", "text", "decision", *needed) if name not in columns]:
            raise UserError(
                f"{source}: no column '{lacking[0]}'. Give the file of `prag moderate --to`, "
                "with its columns as they were named."
            )
        for number, cells in rows_of(batches, columns):
            cells = {name: _tidy(cell) for name, cell in cells.items()}
            if cells["decision"] or cells.get("new_text") or _is_rewritten(cells):
                yield _marked(f"{source}, row {number + 1}", cells)


def read_banned(source: Source) -> list[str]:
    """A phrase on each line, or in each cell of a workbook's first column."""
    [file, *others] = source.files()
    if others or file.size > MAX_LIST:
        raise UserError(f"{source}: give one file of at most {MAX_LIST:,} bytes.")
    lines = (line.strip(' \t",;') for line in source.lines(file))
    phrases = dict.fromkeys(" ".join(line.split()) for line in lines if plain(line).strip())
    if len(phrases) > MAX_PHRASES:
        raise UserError(f"{source}: over {MAX_PHRASES:,} phrases. Shorten the list.")
    return list(phrases)


def refusal(where: str, why: str) -> UserError:
    return UserError(f"{where}: {why}. Nothing has been applied.")


def _tidy(cell: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", unescaped(cell)).strip()


def _is_rewritten(cells: dict[str, str]) -> bool:
    """Whether the editor has typed in `text`. A code page writes "?" for what it lacks."""
    found, text = ID.fullmatch(cells["id"].lower()), cells["text"]
    return bool(found and text and "?" not in text and mark(text) != found[3])


def _marked(where: str, cells: dict[str, str]) -> Marked:
    said, text, new = cells["decision"].lower(), cells["text"], cells.get("new_text", "")

    if not (verb := _VERBS.get(said or ("edit" if new else "approve"))):
        raise refusal(where, f"'{said[:40]}' is no decision. Write approve, hide or clear")
    if not (found := ID.fullmatch(cells["id"].lower())):
        raise refusal(where, "its id is missing or changed. Copy the row from a new export")
    if new and verb in ("hide", "clear"):
        raise refusal(where, f"it has both '{verb}' and a new_text. Empty one of them")
    if (verb == "edit" or new) and not (plain(new).strip() and len(new) <= MAX_TEXT):
        raise refusal(where, f"new_text must be a sentence of at most {MAX_TEXT} characters")
    if verb == "approve" and not new and mark(text) != found[3]:
        raise refusal(where, "its text is not as exported. Write a new one in the column new_text")
    return Marked(where, found[0], "edit" if new else verb, text, new, cells)
