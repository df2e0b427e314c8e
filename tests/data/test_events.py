from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import prag_ray
from prag_ray import UserError
from prag_ray.data.events.sessions import EventLog
from prag_ray.data.read.source import Source
from prag_ray.data.read.times import Clock
from prag_ray.data.splits import TRAIN
from prag_ray.runtime.run import Run
from prag_ray.stages.ingest.stage import ingest, renew_log
from prag_ray.workspace.inputs import Given
from prag_ray.workspace.workspace import Workspace

START = 1_700_000_000
ITEMS = ["007", "7", "NA"]
#: Sessions end in the reverse order of their numbers.
ROWS = [(f"s{n}", ITEMS[(n + i) % 3], START - 86_400 * n + i) for n in range(20) for i in range(3)]


def as_csv(rows, header="session,item,time", separator=","):
    return "\n".join([header, *(separator.join(map(str, row)) for row in rows)]) + "\n"


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Ingests files given as text, and returns `events/` as tuples with the stage's counts."""
    monkeypatch.setattr("prag_ray.runtime.tracking.Tracker.log", lambda *_: None)

    def run(settings=None, **files):
        for role, text in files.items():
            (tmp_path / f"{role}.csv").write_text(text, encoding="utf-8")
        with Run.on(Workspace(tmp_path / "ws"), None, settings or {}) as work:
            ingest(work, Given(**{role: Source(f"{tmp_path}/{role}.csv") for role in files}))
        rows = [tuple(row.values()) for row in pq.read_table(tmp_path / "ws/events").to_pylist()]
        return rows, work.workspace.stages["events"]["counts"]

    return run


def sessions(rows, split=None):
    found = {}
    for session, item, _, part, *_ in rows:
        if split in (None, part):
            found.setdefault(session, []).append(item)
    return found


def test_the_protocol(read):
    extra = [("lone", "7", 1), ("rare", "x", 2), ("rare", "7", 3)]
    extra += [("s0", "new", START + 9)] * 5
    rows, counts = read(events=as_csv(ROWS + extra))
    assert sessions(rows, "test") == {"s1": ["7", "NA", "007"], "s0": ITEMS}
    assert list(sessions(rows, "valid")) == ["s2"]
    assert list(sessions(rows, "train")) == [f"s{n}" for n in range(19, 2, -1)]
    assert counts["dropped"] == {
        "alone in its session": 2,
        "item seen under 5 times": 1,
        "test item unseen in training": 5,
    }


def test_production_and_own_test_files_are_not_filtered(read):
    events = as_csv([*ROWS, ("lone", "x", 1)])
    tests = as_csv([("s0", "x", 1), ("s0", "new", 2), ("s0", "7", 3)])
    rows, _ = read(events=events, test_events=tests)
    assert (sessions(rows, "test"), len(rows)) == ({"s0": ["x", "7"]}, 63)
    rows, counts = read({"data.split": "none"})
    assert (len(rows), counts["test"], counts["dropped"]) == (64, 0, {})


@pytest.mark.parametrize(
    "written",
    [
        lambda t: t * 1000,
        lambda t: f"{t}.0",
        lambda t: datetime.fromtimestamp(t, UTC).isoformat(),
        lambda t: datetime.fromtimestamp(t, UTC).strftime("%d/%m/%Y %H:%M:%S"),
    ],
)
def test_times_however_written_and_ordered_give_the_same_log(read, written):
    rows = [(f" {s}", i, written(t)) for s, i, t in reversed(ROWS)]
    text = "\ufeffClicks\n" + as_csv([*rows, ("", "", "")], "Session ID;ItemId;Timestamp", ";")
    assert read(events=text)[0] == read(events=as_csv(ROWS))[0]


def test_equal_times_keep_the_files_order(read):
    rows, _ = read(events=as_csv((s, i, 5) for s, i, _ in ROWS))
    assert [row[:2] for row in rows] == [row[:2] for row in ROWS]


def test_a_counter_that_looks_like_dates_keeps_its_order():
    def times(*cells):
        return Clock("file", "auto").read_all(pa.chunked_array([cells])).tolist()

    assert times("20240131", "20240199") == [20240131000, 20240199000]
    assert times("25570", "45335") == [25_570_000, 45_335_000]
    assert times("45335", "45335.5") == [1_707_782_400_000, 1_707_825_600_000]
    assert times("19700102", "19700201") == [86_400_000, 31 * 86_400_000]


def test_users_are_cut_after_thirty_idle_minutes(read):
    rows = [("a", 1, 0), ("b", 2, 60), ("a", 3, 1800), ("a", 4, 3601), ("b", 5, 99)]
    rows, _ = read({"data.split": "none"}, events=as_csv(rows, "user,item,time"))
    assert sessions(rows) == {"a#1": ["1", "3"], "a#2": ["4"], "b#1": ["2", "5"]}


def test_bad_rows_are_counted_and_kept(read, tmp_path):
    bad = [("", "7", 1), ("s1", "", 1), ("s1", "7", ""), ("s1", "7", "soon")]
    rows, counts = read(events=as_csv(ROWS + bad))
    assert len(rows) == len(ROWS)
    assert counts["rejected"] == dict.fromkeys(
        ["no session", "no item", "no time", "time cannot be read"], 1
    )
    assert pq.read_table(tmp_path / "ws/rejected_events")["row"].to_pylist() == [61, 62, 63, 64]


def test_reviews_are_the_log_only_on_request(read, tmp_path, capsys):
    reviews = as_csv(
        [(*row, 5, f"Text {n}.") for n, row in enumerate(ROWS)], "user,item,time,rating,text"
    )
    assert read({"events.from_reviews": True}, reviews=reviews)[0][0][:2] == ("s19", "7")
    with pytest.raises(FileNotFoundError):
        read({"events.from_reviews": False})
    read(events=as_csv((s, i.replace("NA", "other"), t) for s, i, t in ROWS))
    assert "reviews and events share 2 of the 3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("session,item,time\n", "no rows"),
        ("item,time\na,1\n", "--column session=NAME"),
        ("session,item\na,1\n", "--column time=NAME"),
        ("session,item,time\na,1,never\n", "no usable event"),
        ("session,item,time\na,1,01/02/2024\n", "data.dates"),
        ("session,item,time\na,1,1\nb,2,2\n", "2 dropped: alone in its session"),
    ],
)
def test_an_unusable_log_leaves_the_workspace_as_it_was(read, tmp_path, text, message):
    read(events=as_csv(ROWS))
    files = {f: f.read_bytes() for f in (tmp_path / "ws").rglob("*") if f.is_file()}
    with pytest.raises(UserError, match=message):
        read(events=text, items="item,title\n7,Seven\n")
    assert {f: f.read_bytes() for f in (tmp_path / "ws").rglob("*") if f.is_file()} == files
    with pytest.raises(UserError, match="no trained model"):
        prag_ray.load(tmp_path / "ws")


CRAWL = [("bot", ITEMS[n % 3], START + n) for n in range(1001)]


@pytest.mark.parametrize("settings", [{}, {"data.split": "none"}])
def test_a_crawlers_session_is_dropped_from_every_part(read, capsys, settings):
    clean = read(settings, events=as_csv(ROWS))[0]
    rows, counts = read(settings, events=as_csv(ROWS + CRAWL))
    assert (rows, counts["dropped"]) == (clean, {"in a session of over 1,000 events": 1001})
    assert "or a shared id's: 1, with up to 1,001" in capsys.readouterr().err
    assert "bot" not in sessions(read(events=as_csv(ROWS), test_events=as_csv(CRAWL))[0])


def test_a_large_order_is_no_crawlers(read):
    orders = as_csv(ROWS + CRAWL, "order_id,item,time")
    assert read({"data.split": "none"}, events=orders)[1]["dropped"] == {}


def test_mlflow_records_a_reason_that_quotes_the_file(tmp_path, prag):
    rows = [(*row, "view") for row in ROWS] + [("a", "7", 1, "größe/(x)?" + "y" * 300)]
    (file := tmp_path / "events.csv").write_text(as_csv(rows, "session,item,time,type"))
    printed = prag("ingest", tmp_path / "ws", "--events", file, "--set", "events.types=view=view")[
        1
    ]
    assert ("größe/(x)?" in printed, "MLflow" in printed) == (True, False)


def test_the_limit_follows_the_usual_session_or_a_setting(read):
    usual = [(f"u{n}", ITEMS[i % 3], i) for n in range(3) for i in range(21)]
    lone = [(f"lone{n}", "7", 1) for n in range(9)]
    assert read({"data.split": "none"}, events=as_csv(usual + lone + CRAWL))[1]["dropped"] == {}
    assert read({"events.max_session": 20}, events=as_csv(usual + ROWS))[1]["dropped"] == {
        "in a session of over 20 events": 63
    }
    reviews = as_csv([(*row, f"Text {row[2]}.") for row in usual + ROWS[9:]], "user,item,time,text")
    counts = read({"events.from_reviews": True}, reviews=reviews)[1]
    assert counts["dropped"] == {"in a session of over 20 events": 63}


def test_a_later_log_is_read_by_the_workspaces_settings_and_kept_whole(read, tmp_path):
    read({"events.idle_minutes": 1}, events=as_csv(ROWS))
    rows = [("a", "x", 0), ("a", "y", 30), ("a", "z", 99), ("b", "", 1)]
    (file := tmp_path / "later.csv").write_text(as_csv(rows, "user,item,time"))
    with Run.on(Workspace(tmp_path / "ws"), None, {}) as work:
        assert [renew_log(work, Source(str(file))) for _ in range(2)] == [True, False]
        ingest(work, Given())
        counts, out = work.workspace.stages["events"]["counts"], work.workspace.folder("events")
    assert (counts["test"], counts["dropped"], counts["rejected"]) == (0, {}, {"no item": 1})
    assert [session.tolist() for session in EventLog(out).sessions(TRAIN)] == [[0, 1], [2]]


def test_a_part_of_several_files_is_read_whole(read, tmp_path, monkeypatch):
    monkeypatch.setattr("prag_ray.data.events.ingest.FILE_EVENTS", 2)
    read({"data.split": "none"}, events=as_csv([(n // 3, f"i{n}", n) for n in range(9)]))
    log = EventLog(Workspace(tmp_path / "ws").folder("events"))
    assert log.table(TRAIN)["item"].to_pylist() == [f"i{n}" for n in range(9)]
    assert log.ends(TRAIN).tolist() == [2000, 5000, 8000]
