"""`prag moderate` on the demo's shop, as an editor uses it."""

import csv
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

import prag_ray
from prag_ray.data.read.source import Source
from prag_ray.data.storage.location import Location
from prag_ray.moderation.examples import examples_of, is_sheet
from prag_ray.moderation.sheet import SHEET, write_sheet
from prag_ray.workspace.workspace import Workspace

ITEM, NEW = "alder-tent", "=It pitches in “no time”, même seul."
USERS = [None, *(f"shopper-{n:03d}" for n in range(1, 40, 3))]


@pytest.fixture(scope="module")
def exported(shop, tmp_path_factory):
    """A copy of the shop with all of one item's points worded, and their sheet."""
    folder = tmp_path_factory.mktemp("moderated")
    shutil.copytree(shop, folder / "ws", ignore=shutil.ignore_patterns("mlflow*"))
    prag_ray.moderate(folder / "ws", to=folder / "all.csv", item=ITEM)
    return folder


@pytest.fixture
def ws(exported, tmp_path):
    return shutil.copytree(
        exported / "ws", tmp_path / "ws", ignore=shutil.ignore_patterns("mlflow*")
    )


@pytest.fixture
def sheet(exported):
    return pd.read_csv(exported / "all.csv", dtype=str, keep_default_na=False)


@pytest.fixture
def apply(ws, tmp_path):
    def run(rows, **cells):
        rows.assign(**cells).to_csv(tmp_path / "decided.csv", index=False)
        return prag_ray.moderate(ws, apply=tmp_path / "decided.csv")

    return run


def shown(model):
    asked = [(user, side) for user in USERS for side in ("positive", "negative")]
    answers = [model.explain(ITEM, user=user, polarity=side) for user, side in asked]
    return [row for row in answers + model.summarize(ITEM) if row["text"]]


def texts(model):
    return {row["text"] for row in shown(model)}


def quotes(model):
    return {citation["quote"] for row in shown(model) for citation in row["citations"]}


def test_the_sheet_has_all_that_is_shown_with_its_title_counts_and_citation(ws, sheet):
    assert texts(prag_ray.load(ws)) <= set(sheet.text)
    assert set(sheet.decision) == set(sheet.new_text) == {""}
    assert (set(sheet.title), set(sheet.kind)) == ({"Alder tent"}, {"generated", "quoted"})
    reviews = pd.read_parquet(ws / "reviews").set_index("review_id").text
    assert all(row.citation in reviews[row.review_id] for row in sheet.itertuples())
    assert (sheet.reviewers.astype(int) >= sheet.support.astype(int)).all()


def test_hiding_covers_the_wording_and_the_quotation_at_once_and_can_be_undone(ws, sheet, apply):
    before = shown(model := prag_ray.load(ws))
    first = next(row for row in before if row["kind"] == "generated")
    rows = sheet[sheet.text == first["text"]][:1]
    assert apply(rows, decision=" Hide ")["hidden"] == 1
    assert first["text"] not in texts(model)
    assert rows.citation.iloc[0] not in quotes(model) | texts(model)
    assert model.explain(ITEM)["text"]
    assert apply(rows, decision="clear")["shown_again"] == 1
    assert shown(model) == before
    record = pd.read_parquet(ws / "decisions")
    assert (record.decision.tolist(), record.time.is_monotonic_increasing) == (
        ["hide", "clear"],
        True,
    )


def test_with_approval_required_nothing_else_is_shown_in_any_command(
    ws, sheet, apply, prag, tmp_path
):
    assert prag("moderate", ws, "--set", "moderation.approved_only=true")[0] == 0
    assert shown(model := prag_ray.load(ws)) == []
    praise, complaint = (sheet[sheet.polarity == side][:1] for side in ("positive", "negative"))
    apply(pd.concat([praise.assign(new_text=NEW), complaint.assign(decision="approve")]))
    allowed = {NEW, complaint.text.iloc[0]}
    assert texts(model) == allowed
    assert {row["kind"] for row in shown(model) if row["text"] == NEW} == {"edited"}
    assert quotes(model) == {praise.citation.iloc[0], complaint.citation.iloc[0]}

    (tmp_path / "pairs.csv").write_text(f"item\n{ITEM}\nalder-bag\n")
    prag("explain", ws, "--pairs", tmp_path / "pairs.csv", "--to", tmp_path / "out")
    assert pd.read_parquet(tmp_path / "out").kind.tolist() == ["edited", "none"]
    assert prag("summarize", ws, "--set", "summaries.min_reviewers=1")[0] == 0
    assert set(pd.read_parquet(ws / "summaries").text.dropna()) == allowed

    prag("moderate", ws, "--to", tmp_path / "again.xlsx", "--item", ITEM, "--worded")
    header, *rows = (
        CalamineWorkbook.from_path(tmp_path / "again.xlsx").get_sheet_by_index(0).to_python()
    )
    again = pd.DataFrame(rows, columns=header).query("status != ''")
    assert set(zip(again.text, again.status, strict=True)) == {
        (NEW, "edited"),
        (complaint.text.iloc[0], "approved"),
    }
    apply(again, decision="approve")
    assert model.explain(ITEM)["kind"] == "edited"


def test_a_banned_word_is_in_no_text_or_citation_even_if_approved(ws, sheet, apply, prag, tmp_path):
    first = (model := prag_ray.load(ws)).explain(ITEM)
    word = max(first["text"].rstrip(".").split(), key=len).strip(",")
    apply(sheet[sheet.text == first["text"]], decision="approve")
    (tmp_path / "banned.txt").write_text(f'\ufeff"{word.upper()}"\r\n\r\nmiracle\r\n', "utf-8")
    assert "2 phrases are banned" in prag("moderate", ws, "--ban", tmp_path / "banned.txt")[1]
    assert not [text for text in texts(model) | quotes(model) if word.lower() in text.lower()]
    with pytest.raises(prag_ray.UserError, match="row 2: new_text has a banned phrase"):
        apply(sheet[:1], new_text="It works miracles.")
    (tmp_path / "banned.txt").write_text("")
    prag("moderate", ws, "--ban", tmp_path / "banned.txt")
    assert model.explain(ITEM)["text"] == first["text"]


@pytest.mark.parametrize("saved_as", ["semicolons", "utf-16", "xlsx"])
def test_the_sheet_survives_a_spreadsheet(ws, sheet, tmp_path, saved_as):
    """It sorts the rows, moves and drops columns, and makes numbers of ids."""
    sheet.loc[0, "new_text"], sheet.loc[len(sheet) - 1, "decision"] = f" {NEW}\n\x7f", "HIDE"
    saved = sheet[::-1].iloc[:, ::-1].drop(columns="title").assign(item="1.23E+15", review_id=7)
    file, encoding = tmp_path / "saved.csv", "cp1252" if saved_as == "semicolons" else "utf-16"
    if saved_as == "xlsx":
        with xlsxwriter.Workbook(
            file := tmp_path / "saved.xlsx", {"strings_to_formulas": False}
        ) as book:
            page = book.add_worksheet()
            for number, row in enumerate([saved.columns, *saved.to_numpy()]):
                page.write_row(number, 0, row)
    else:
        separator = ";" if saved_as == "semicolons" else "\t"
        saved.to_csv(file, sep=separator, encoding=encoding, index=False, lineterminator="\r\n")
    counts = prag_ray.moderate(ws, apply=file, encoding=encoding)
    assert counts == {
        "approved": 0,
        "edited": 1,
        "hidden": 1,
        "cleared": 0,
        "gone": 0,
        "shown_again": 0,
    }
    record = pd.read_parquet(ws / "decisions").set_index("decision")
    assert record.loc["edit", ["item", "new_text", "review_id"]].tolist() == [
        ITEM,
        NEW,
        sheet.review_id[0],
    ]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"decision": "aprove"}, "'aprove' is no decision"),
        ({"decision": "approve", "text": "A better one."}, "in the column new_text"),
        ({"text": "A better one."}, "in the column new_text"),
        ({"decision": "hide", "new_text": "Both."}, "both 'hide' and a new_text"),
        ({"decision": "hide", "id": ""}, "its id is missing"),
        ({"new_text": "long " * 200}, "at most 500"),
    ],
)
def test_one_bad_row_applies_nothing(ws, sheet, apply, cells, message):
    with pytest.raises(prag_ray.UserError, match=f"row 3: .*{message}"):
        apply(pd.concat([sheet[:1].assign(decision="hide"), sheet[1:2].assign(**cells)]))
    assert not (ws / "decisions").exists()


def test_applying_loads_no_ray_and_waits_for_no_writer(ws, sheet, tmp_path):
    sheet[:1].assign(decision="hide").to_csv(tmp_path / "one.csv", index=False)
    script = (
        "import prag_ray, sys; prag_ray.moderate(sys.argv[1], apply=sys.argv[2]); "
        "print('ray' in sys.modules)"
    )
    with Workspace(ws).writing():
        printed = subprocess.check_output([sys.executable, "-c", script, ws, tmp_path / "one.csv"])
    assert (printed.strip(), len(pd.read_parquet(ws / "decisions"))) == (b"False", 1)


def test_an_export_replaces_no_file_and_holds_no_formula(ws, exported, prag, tmp_path):
    assert "give a new file" in prag("moderate", ws, "--to", exported / "all.csv")[1]
    table = SHEET.empty_table().from_pylist([{"text": NEW, "title": "@home"}], SHEET)
    write_sheet([table], 1, Location.of(tmp_path / "one.csv"))
    with (tmp_path / "one.csv").open(encoding="utf-8-sig") as file:
        [row] = csv.DictReader(file)
    assert (row["text"], row["title"]) == (f"'{NEW}", "'@home")


def test_corrections_become_examples_for_the_reader(sheet, tmp_path):
    rows = sheet[:4].assign(decision=["approve", "hide", "", ""], new_text=["", "", "Better.", ""])
    rows.to_csv(file := tmp_path / "decided.csv", index=False)
    assert is_sheet(Source(str(file)))
    found = examples_of(Source(str(file)))
    assert [example.text for example in found] == [sheet.text[0], "none", "Better."]
