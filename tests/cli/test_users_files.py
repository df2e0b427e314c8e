"""The product deletes or replaces only what it can show that it wrote."""

import shutil

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

REVIEWS = "item,text\na,Holds heat.\n"
EVENTS = "session,item,time\n" + "".join(f"s{n // 2},i{n % 2},{n}\n" for n in range(40))


def snapshot(folder):
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


def put(file, content="mine"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content)
    return file


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    put(tmp_path / "reviews.csv", REVIEWS)
    put(tmp_path / "events.csv", EVENTS)
    put(tmp_path / "in.csv", "session,item\na,alder-tent\n")
    return tmp_path


def test_files_under_the_names_of_views_outlive_every_commit(prag, here):
    assert prag("ingest", "ws", "--events", "events.csv")[0] == 0
    names = ("comparison/notes.txt", "report.html", "metrics.json", "stages/events/notes.txt")
    mine = [put(here / "ws" / name) for name in names]
    reviews = put(here / "ws/reviews/mine.csv", REVIEWS)
    status, printed = prag("ingest", "ws", "--reviews", reviews)
    assert (status, f"{reviews}: not as prag-ray wrote it" in printed) == (2, True)
    assert prag("ingest", "ws", "--set", "seed=1")[0] == 0
    assert [file.read_text() for file in (*mine, reviews)] == ["mine"] * 4 + [REVIEWS]

    reviews.rename(here / "moved.csv")
    assert prag("ingest", "ws", "--reviews", "moved.csv")[0] == 0
    assert pq.read_table(here / "ws/reviews")["text"].to_pylist() == ["Holds heat."]


def test_a_view_that_the_user_has_changed_or_added_to_is_theirs(prag, copy, sample):
    report, note = copy / "report.html", put(copy / "explanations/notes.txt")
    report.write_text(edited := report.read_text().replace("Curves", "Kurven"))
    assert prag("ingest", copy, "--reviews", sample[0], "--set", "seed=1")[0] == 0
    assert (report.read_text(), list(note.parent.iterdir())) == (edited, [note])
    assert not (copy / "metrics.json").exists()


def test_a_view_that_is_a_link_leads_to_no_loss(prag, here):
    assert prag("ingest", "ws", "--events", "events.csv")[0] == 0
    mine = put(here / "lake/part-00000.parquet")
    (here / "ws/reviews").symlink_to(mine.parent)
    assert prag("ingest", "ws", "--reviews", "reviews.csv")[0] == 2
    assert mine.read_text() == "mine"


@pytest.mark.parametrize("folder", ["proj", "proj/typo/..", "proj/new/deeper", "link"])
def test_a_first_ingest_that_fails_leaves_the_folder_as_it_was(prag, here, folder):
    put(here / "proj/notes.txt")
    (here / "link").symlink_to(here / "proj")
    before = snapshot(here)
    assert prag("ingest", folder, "--events", "nope.csv")[0] == 2
    assert prag("ingest", folder, "--reviews", "reviews.csv", "--events", "reviews.csv")[0] == 2
    assert snapshot(here) == before


def test_another_programs_manifest_is_refused(prag, here):
    manifest = put(here / "app/manifest.json", '{"format": 1}')
    status, printed = prag("ingest", "app", "--reviews", "reviews.csv")
    assert (status, "not a prag-ray manifest" in printed) == (2, True)
    assert manifest.read_text() == '{"format": 1}'


@pytest.mark.parametrize("command", ["recommend copy --events", "explain copy --pairs"])
def test_output_goes_over_nothing_but_an_earlier_result(prag, copy, here, command):
    (here / "sub").mkdir()
    (here / "link.csv").symlink_to(here / "in.csv")
    (here / "hard.csv").hardlink_to(here / "in.csv")
    (here / "door").symlink_to(copy / "explanations")
    shutil.copytree(copy / "explanations", here / "other/explanations")
    shutil.copy(copy / "manifest.json", here / "other")
    put(here / "theirs.csv", "session,rank,item,score\na,1,b,0.5\n")
    put(here / "junk/part-00000.parquet")
    for name in ("lake", "frame"):
        (here / name).mkdir()
    pq.write_table(pa.table({"item": ["a"]}), here / "lake/part-00003.parquet")
    lists = pd.DataFrame({"session": ["a"], "rank": [1], "item": ["b"], "score": [0.5]})
    lists.astype({"rank": "int32"}).to_parquet(here / "frame/part-00000.parquet")
    before = snapshot(here)
    for message, places in {
        "that is the input": ("sub/../in.csv", "absent/../in.csv", "link.csv", "hard.csv", "."),
        "its own files": (
            *("sub/../copy/reviews", "door", "other/explanations"),
            *("copy/stages/x.csv", "copy/mlflow.db"),
        ),
        "holds other data": ("lake", "frame", "junk", "theirs.csv", "reviews.csv", "copy"),
    }.items():
        for place in places:
            status, printed = prag(*command.split(), "in.csv", "--to", place)
            assert (status, message in printed) == (2, True), (place, printed)
    assert snapshot(here) == before


def test_an_export_spares_other_tables(prag, copy, here):
    (here / "lake/events").mkdir(parents=True)
    pq.write_table(pa.table({"item": ["a"]}), file := here / "lake/events/part-00000.parquet")
    for place in ("lake", "sub/../copy"):
        assert prag("compare", copy, "--export", place)[0] == 2
    assert pq.read_table(file).to_pydict() == {"item": ["a"]}
