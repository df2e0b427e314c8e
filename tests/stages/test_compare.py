"""One comparison on the sample, with a baseline, a variant and two systems of a user's."""

import csv
import json
import shutil

import pyarrow.parquet as pq
import pytest

from prag_ray.workspace.workspace import Workspace


def read(file):
    with file.open(encoding="utf-8-sig", newline="") as text:
        return list(csv.DictReader(text))


def write(file, rows, **dialect):
    with file.open("w", encoding="utf-8", newline="") as text:
        writer = csv.DictWriter(text, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return file


def test_a_comparison_from_export_to_net_wins(prag, shop, tmp_path):
    ws = shutil.copytree(shop, tmp_path / "ws", ignore=shutil.ignore_patterns("mlflow*"))
    assert prag("compare", ws, "--export", tmp_path / "out")[0] == 0
    tests = [r for r in pq.read_table(tmp_path / "out/reviews").to_pylist() if r["split"] == "test"]
    assert all(r["feature"] in r["text"].lower() and r["sampled"] for r in tests)
    pairs = [{"user": r["user"], "item": r["item"], "rating": r["rating"]} for r in tests]
    texts = write(tmp_path / "texts.csv", [p | {"text": "=1+1 <b>"} for p in pairs[8:]])
    targets = pq.read_table(tmp_path / "out/targets").to_pylist()
    tied = [
        {"session": target["session"], "rank": 1, "item": item}
        for target in targets[3:]
        for item in (target["item"], "other")
    ]
    lists, before = write(tmp_path / "lists.csv", tied), Workspace(ws).stages

    status, printed = prag(
        *("compare", ws, "--systems", "NRT,no_marginalisation", "--sheet", tmp_path / "sheet.csv"),
        *("--add", f"mine={texts}", "--add", f"lists={lists}", "--set", "nrt.epochs=3"),
        *("--export", tmp_path / "out"),
    )
    assert status == 0
    assert "8 are missing" in printed and "3 are missing" in printed
    assert f"{len(targets) - 3:,} rows have an unknown item, such as 'other'" in printed
    assert all(Workspace(ws).stages[s] == before[s] for s in before if s != "report")
    assert len(list((ws / "stages/marginal").iterdir())) == 1
    table = {row["system"]: row for row in read(ws / "comparison/texts.csv")}
    ours, metrics = table["PRAG, as shipped"], json.loads((ws / "metrics.json").read_text())
    assert float(ours["relevance"]) == pytest.approx(metrics["explanations"]["relevance"], abs=2e-3)
    assert float(ours["usr_low"]) < float(ours["usr"]) < float(ours["usr_high"])
    assert (float(table["mine"]["entail"]), int(table["mine"]["n"])) == (0, len(tests) - 8)
    assert int(table["NRT"]["n"]) == len(tests)
    ratings = {row["system"]: float(row["rmse"]) for row in read(ws / "comparison/ratings.csv")}
    assert ratings["mine"] == 0
    assert ratings["PRAG, as shipped"] == pytest.approx(metrics["rating"]["rmse"], abs=1e-4)
    assert len(read(ws / "comparison/ablations.csv")) == 2
    given = read(ws / "comparison/next_items.csv")[-1]
    assert float(given["mrr_at_20"]) == pytest.approx((1 - 3 / len(targets)) / 2)
    assert "<b>" not in (page := (ws / "report.html").read_text()) and "No marginalisation" in page

    sheet = read(tmp_path / "sheet.csv")
    sides = [next((side for side in "ab" if row[side] == "'=1+1 <b>"), None) for row in sheet]
    assert {"a", "b", None} == set(sides[:30])  # both the rows and the sides are shuffled
    rated = [
        row | {"fluency": side.upper() if side else "", "informativeness": "same"}
        for row, side in zip(sheet, sides, strict=True)
    ]
    status, printed = prag(
        "compare", ws, "--score", write(tmp_path / "r.csv", rated, delimiter=";")
    )
    assert (status, "best after" in printed, "NRT" in printed) == (0, False, True)
    human = {row["system"]: row for row in read(ws / "comparison/human.csv")}
    assert int(human["mine"]["fluency"]) == -sum(map(bool, sides))
    assert int(human["NRT"]["informativeness"]) == 0

    wrong = write(tmp_path / "wrong.csv", [rated[0] | {"fluency": "c"}])
    for arguments, message in (
        (("--score", wrong), "'c' is not a, b or same"),
        (("--sheet", tmp_path / "r.csv"), "give a new file"),
        (("--add", f"gold={tmp_path}/out/reviews"), "held-out reviews themselves"),
        (("--systems", "petra"), "no such system"),
        (("--add", f"peter={texts}"), "no built-in system"),
    ):
        status, printed = prag("compare", ws, *arguments)
        assert (status, message in printed) == (2, True)
