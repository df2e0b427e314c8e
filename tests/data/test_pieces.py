"""However a table is cut, and whoever works on its pieces, the result is the same."""

import csv
import io
import json
import os
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from prag_ray import UserError
from prag_ray.data.read.source import Source
from prag_ray.data.read.streams import Remarks
from prag_ray.data.reviews.names import anonymous, hashes, review_ids
from prag_ray.data.reviews.passages import hashed_form, hashed_forms
from prag_ray.data.storage.crew import Crew
from prag_ray.data.storage.hashes import digest, hash64
from prag_ray.data.storage.location import Location
from prag_ray.runtime import crews
from prag_ray.runtime.run import Run
from prag_ray.stages.ingest.stage import ingest
from prag_ray.workspace.inputs import Given
from prag_ray.workspace.workspace import Workspace

MARKS = ['"', '"', ",", "\n", " ", "word", "12"]


def reviews(rng):
    """Repeats, guests and the order of the dates show only across pieces."""
    words = [*MARKS, "É", "&amp;", "<br>", "See title"]
    rows = [
        {
            "user": rng.choice(["guest", "-1", "-1", *map(str, range(20))]),
            "item": rng.choice(["", *(f"{n}.0" for n in range(12))]),
            "rating": rng.choice([*"12345" * 8, "x"]),
            "title": "".join(rng.choices(words, k=2)),
            "text": "".join(rng.choices(words, k=6)),
            "date": "01/02/2024",
            "status": rng.choice(["published"] * 9 + ["spam"]),
        }
        for _ in range(150)
    ]
    return [*rows, *rows[:9], rows[9] | {"date": "13/02/2024", "rating": "50", "item": "7"}]


def events(rng, *columns):
    choices = {
        "item": [f"i{int(rng.random() ** 2 * 40)}" for _ in range(99)] + [""],
        "time": [str(1_700_000_000 + 900 * n) for n in range(30)] + ["soon"],
        "session": ["NULL", *map(str, range(50))],
        "user": ["", "guest", *map(str, range(20))],
        "anonymousId": [f"v{n}" for n in range(40)],
        "type": ["view", "view", "cart", "remove"],
    }
    return [{c: rng.choice(choices[c]) for c in ("item", "time", *columns)} for _ in range(300)]


def saved(rows, file):
    if file.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), file, row_group_size=60)
    elif file.suffix == ".jsonl":
        file.write_text("".join(json.dumps(row) + "\n" for row in rows) + "[1]\n")
    elif file.suffix == ".json":
        file.write_text(json.dumps(rows))
    elif file.suffix == ".csv":
        csv.writer(text := io.StringIO()).writerows([rows[0], *map(dict.values, rows), ["short"]])
        file.write_text(text.getvalue(), encoding="utf-8")
    else:
        file.mkdir()
        for n in range(0, len(rows), 15):
            saved(rows[n : n + 15], file / f"part-{n}.csv")
    return Source(str(file))


@pytest.fixture
def stored(tmp_path_factory, monkeypatch):
    """Ingests, and returns every count, table and array."""
    monkeypatch.setattr("prag_ray.runtime.tracking.Tracker.log", lambda *_: None)
    monkeypatch.setattr("prag_ray.stages.ingest.stage.language_shares", lambda _: {})

    def content(path):
        if path.suffix == ".safetensors":
            return {name: a.tolist() for name, a in safetensors.numpy.load_file(path).items()}
        return path.read_text() if path.suffix == ".json" else pq.read_table(path).to_pylist()

    def run(files, changes):
        with Run.on(Workspace(folder := tmp_path_factory.mktemp("ws")), None, changes) as work:
            ingest(work, files)
        found = {name: record["counts"] for name, record in work.workspace.stages.items()}
        return found | {
            path.relative_to(folder): content(path) for path in folder.glob("stages/*/*/[!.]*")
        }

    return run


@pytest.mark.parametrize(
    ("name", "columns", "changes"),
    [
        ("a.csv", ["session", "user", "anonymousId", "type"], {}),
        ("a.jsonl", ["user", "anonymousId"], {"data.split": "none"}),
        ("a.json", ["session"], {"data.cite_headlines": True}),
        ("a.parquet", ["user"], {}),
        ("folder", ["session", "user"], {"data.split": "none"}),
    ],
)
def test_pieces_give_what_the_whole_gives(stored, tmp_path, monkeypatch, name, columns, changes):
    rng = random.Random(name)
    tables = {"reviews": reviews(rng), "events": events(rng, *columns)}
    tables |= {"test_events": events(rng, *columns)[:40]} if changes else {}
    files = Given(
        **{role: saved(rows, tmp_path / f"{role}-{name}") for role, rows in tables.items()}
    )
    whole = stored(files, changes)
    assert whole["ingest"]["rejected"].keys() > {"repeats an earlier review", "no item"}
    assert whole["ingest"]["nobody"] and whole["events"]["rejected"]
    monkeypatch.setattr(crews, "PIECE_BYTES", 1500)
    monkeypatch.setattr("prag_ray.data.events.ingest.FILE_EVENTS", 50)
    assert stored(files, changes) == whole


def test_ray_gives_what_one_process_gives(cluster, stored, tmp_path, monkeypatch):
    from prag_ray.runtime.pieces import RayCrew

    rng, steps, outcomes = random.Random(0), [], RayCrew.outcomes
    files = Given(
        saved(reviews(rng), tmp_path / "reviews.csv"),
        events=saved(events(rng, "user"), tmp_path / "events.parquet"),
    )
    alone = stored(files, {})
    monkeypatch.setattr(crews, "LARGE", 0)
    monkeypatch.setattr(crews, "PIECE_BYTES", 6000)
    monkeypatch.setattr(RayCrew, "outcomes", lambda *a: steps.append(len(a[2])) or outcomes(*a))
    assert stored(files, {}) == alone
    assert sum(pieces > 1 for pieces in steps) > 6


@pytest.mark.parametrize("kind", ["processes", "ray"])
def test_workers_answer_in_order_and_a_mistake_keeps_its_message(request, tmp_path, kind):
    from prag_ray.runtime.pieces import RayCrew

    def work(piece):
        if piece < 0:
            raise UserError(f"piece {piece}: mend it.")
        return piece, os.getpid()

    if kind == "ray":
        request.getfixturevalue("cluster")
    (workspace := Workspace(tmp_path)).manifest[crews.DRY] = True
    with Run.reading(workspace, None, {}) as run:
        crew = (RayCrew if kind == "ray" else crews.Processes)(run, workspace.root, 1, print)
        pieces, workers = zip(*crew.map(work, range(5)), strict=True)
        assert (pieces, os.getpid() in workers) == ((0, 1, 2, 3, 4), False)
        with pytest.raises(UserError, match="piece -1: mend it"):
            list(crew.map(work, [0, -1, -2]))


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.sampled_from(MARKS), max_size=8).map("".join), min_size=1, max_size=25),
    st.sampled_from([0, 18, 30]),
    st.integers(1, 60),
)
def test_a_cut_within_a_quoted_text_changes_nothing(tmp_path_factory, texts, proofs, size):
    file = tmp_path_factory.mktemp("cut") / "a.csv"
    rows = ['"a, b"'] * proofs + [f'"{text}"' if n % 3 else text for n, text in enumerate(texts)]
    file.write_text("item,rating,text\n" + "".join(f"i{n},4,{r}\n" for n, r in enumerate(rows)))

    def read(size):
        aside, remarks, crew = [], Remarks(), Crew(Location.of(file.parent), size)
        with Source(str(file)).stream(lambda *r: aside.append(r), None, "auto", remarks, crew) as s:
            return s.reader().read_all().to_pylist(), aside, remarks.warnings, remarks.merged

    assert read(size) == read(10_000)


@given(
    st.lists(
        st.text(st.sampled_from([*'aB \n\t"\\<>/[]&;’É\xa0\u2028ß😀'])) | st.just("a<br>&lt;p&gt;B")
    )
)
def test_a_columns_hashes_are_those_of_its_cells(texts):
    column = pa.array(texts, pa.large_string())
    assert review_ids(column, column, column).to_pylist() == [digest(t, t, t) for t in texts]
    assert hashes(column).tolist() == list(map(hash64, texts))
    assert hashed_forms(column) == [hashed_form(text).encode() for text in texts]
    assert anonymous(column).to_pylist() == [
        f"anonymous-{hash64(hashed_form(text)):016x}" for text in texts
    ]
