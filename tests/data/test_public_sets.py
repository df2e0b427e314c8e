"""Invented rows in the shapes of the public data sets, and ways of naming several files."""

import json
import pickle
from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from prag_ray import UserError
from prag_ray.data.config import DataConfig, EventsConfig
from prag_ray.data.events.parsing import read_events
from prag_ray.data.items.catalogue import read_catalogue
from prag_ray.data.read.frames import write_frame
from prag_ray.data.read.source import Source
from prag_ray.data.reviews.ingest import write_corpus
from prag_ray.data.storage.location import Location

DAY = 1707782400  # 13 February 2024


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (file := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content))
        return Source(str(file))

    return save


def rows(source):
    with source.open(source.refuse) as batches:
        return batches.read_all().to_pylist()


def reviews_of(source, folder):
    write_corpus(source, DataConfig(), 0, Location.of(folder / "out"))
    return pq.read_table(folder / "out/reviews").to_pylist()


AMAZON_2018 = {"overall": 4.0, "reviewTime": "02 13, 2024", "reviewerID": "u", "asin": "01"}
AMAZON_2023 = {"rating": 4.0, "title": "Fine", "images": [{"url": "x"}], "asin": "variant"}
YELP = {"review_id": "r", "user_id": "u", "business_id": "01", "stars": 4.0}
RECBOLE = "user_id:token\titem_id:token\trating:float\ttimestamp:float\treview:token_seq\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", AMAZON_2018 | {"reviewText": '"Big" pot', "unixReviewTime": DAY}),
        (
            "a.jsonl",
            AMAZON_2023
            | {"text": '"Big" pot', "parent_asin": "01", "user_id": "u", "timestamp": DAY * 1000},
        ),
        ("a.json", YELP | {"text": '"Big" pot', "date": "2024-02-13 00:00:00"}),
        ("a.csv", f',Time,ProductId,UserId,Score,Summary,Text\n0,{DAY},01,u,4,x,"""Big"" pot"\n'),
        ("a.inter", f'{RECBOLE}u\t01\t4\t{DAY}\t"Big" pot\n'),
    ],
    ids=["amazon2018", "amazon2023", "yelp", "fine-foods", "recbole"],
)
def test_reviews(saved, tmp_path, name, content):
    [review] = reviews_of(saved(name, content), tmp_path)
    assert list(review.values())[1:6] == ["u", "01", 4, '"Big" pot', datetime(2024, 2, 13)]


@pytest.mark.parametrize(
    ("name", "content", "titles"),
    [
        ("a.json", "{'asin': '02'}\n" * 9000 + "{'asin': '01', 'title': 'Pot &amp; lid'}\n", 1),
        ("a.json", "{'asin': '01', 'categories': [['Video']]}\n", 0),
        ("a.jsonl", {"title": "Pot & lid", "videos": [{"title": "x"}], "parent_asin": "01"}, 1),
        ("a.json", {"business_id": "01", "name": "Pot & lid", "hours": {"Monday": "9"}}, 1),
        ("a.item", "item_id:token\tmovie_title:token_seq\n01\tPot & lid\n", 1),
    ],
    ids=["amazon2014", "amazon2014-untitled", "amazon2023", "yelp", "recbole"],
)
def test_titles(saved, name, content, titles):
    table = read_catalogue(saved(name, content))[0].table.select(["item", "title"]).drop_null()
    assert table.to_pylist() == [{"item": "01", "title": "Pot & lid"}] * titles


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")


CLICKS = [("b", 9), ("a", 5)]  # out of order
LOGS = {
    "diginetica.csv": ["sessionId;userId;itemId;timeframe;eventdate"]
    + [f"1;NA;{item};{t * 1000};2024-02-13" for item, t in CLICKS],
    "spaced.csv": ["sessionId; userId; itemId; timeframe; eventdate"]
    + [f"1; NA; {item}; {t * 1000}; 2024-02-13" for item, t in CLICKS],
    "retailrocket.csv": ["timestamp,visitorid,event,itemid,transactionid"]
    + [f"{(DAY + t) * 1000},1,view,{item}," for item, t in CLICKS],
    "yoochoose.dat": [f"1,{iso(DAY + t)},{ord(item)},0" for item, t in CLICKS],
    "otto.jsonl": [
        json.dumps(
            {"session": 1, "events": [{"aid": i, "ts": (DAY + t) * 1000} for i, t in CLICKS]}
        )
    ],
    "session-rec.txt": ["SessionId\tItemId\tTime"] + [f"1\t{i}\t{DAY + t}.0" for i, t in CLICKS],
    "recbole.inter": ["session_id:token\titem_id:token\ttimestamp:float"]
    + [f"1\t{item}\t{DAY + t}" for item, t in CLICKS],
}


@pytest.mark.parametrize("name", LOGS)
def test_events(saved, name):
    source = saved(name, "\n".join(LOGS[name]))
    events = read_events(source, DataConfig(), EventsConfig(), source.refuse).table.to_pydict()
    assert events["item"] == (["97", "98"] if name == "yoochoose.dat" else ["a", "b"])
    assert events["time"] == [(DAY + 5) * 1000, (DAY + 9) * 1000]
    assert len(set(events["session"])) == 1
    assert "NA" not in events.get("user", ())


def test_nete_keeps_its_splits_and_features_and_needs_trust(saved, tmp_path):
    said = [("pool", "warm", f"the pool is warm {n}", 1) for n in range(4)]
    data = [{"user": "u", "item": "i", "rating": 5, "template": template} for template in said]
    (tmp_path / "reviews.pickle").write_bytes(pickle.dumps(data))
    for fold, indexes in (("1", ("0 1", "2", "3")), ("2", ("2 3", "0", "1"))):
        for name, positions in zip(("train", "validation", "test"), indexes, strict=True):
            saved(f"{fold}/{name}.index", positions)
    with pytest.raises(UserError, match="--trust-pickle"):
        rows(Source(str(tmp_path)))
    second = rows(Source(str(tmp_path / "2"), trust_pickle=True))
    assert [row["split"] for row in second] == ["valid", "test", "train", "train"]
    first = reviews_of(Source(str(tmp_path / "reviews.pickle"), trust_pickle=True), tmp_path)
    assert {r["text"][-1]: r["split"] for r in first} == dict(
        zip("0123", ("train", "train", "valid", "test"), strict=True)
    )
    assert pq.read_table(tmp_path / "out/features")["feature"].to_pylist() == ["pool"] * 4


@pytest.mark.parametrize("name", ["logs", "logs/*/part-*", "logs/**/part-*", "l*"])
def test_a_folder_or_a_glob_is_one_table(saved, tmp_path, name):
    saved("logs/a/part-10.csv", "Review,Item\nlast,007\n")
    saved("logs/a/part-11.csv", "")
    saved("logs/a/_SUCCESS", "done")
    saved("logs/README.txt", "About these files")
    pq.write_table(pa.table({"item": [7], "text": ["first"]}), tmp_path / "logs/a/part-2.parquet")
    assert rows(Source(str(tmp_path / name))) == [
        {"item": "7", "text": "first"},
        {"item": "007", "text": "last"},
    ]


def test_a_partitioned_folder_keeps_its_keys(tmp_path):
    table = pa.table({"text": ["x", "y"], "item": ["007", "a/b"]})
    pq.write_to_dataset(table, tmp_path, ["item"])
    assert rows(Source(str(tmp_path))) == rows(Source(f"{tmp_path}/*/*")) == table.to_pylist()


def test_nested_rows_keep_their_own_ratings_and_nan_is_missing(saved):
    record = {"asin": "a", "rating": 4.3, "reviews": [{"stars": 1, "text": float("nan")}]}
    assert rows(saved("a.json", record)) == [{"asin": "a", "stars": "1", "text": None}]


def test_files_of_different_tables_are_not_mixed(saved, tmp_path):
    saved("reviews.csv", "item,text\na,Good\n")
    saved("titles.csv", "item,title\na,Pot\n")
    with pytest.raises(UserError, match=r"reviews.csv and .*titles.csv have different columns"):
        rows(Source(str(tmp_path)))


def test_a_dataframes_ids_stay_as_they_look(tmp_path):
    frame = pd.DataFrame(
        {"user": [7, "007", "NA"], "item": [12345678901.0, 2, None], "text": ["a", "b", "c"]}
    )
    write_frame(frame.set_index("user"), "reviews", Location.of(tmp_path / "frame"))
    reviews = reviews_of(Source(str(tmp_path / "frame")), tmp_path)
    assert [(r["user"], r["item"]) for r in reviews] == [("7", "12345678901"), ("007", "2")]


def test_a_ray_dataset_keeps_its_order(cluster, tmp_path):
    import ray.data

    write_frame(ray.data.range(50, override_num_blocks=5), "events", Location.of(tmp_path))
    assert [row["id"] for row in rows(Source(str(tmp_path)))] == list(range(50))


def test_workers_write_a_dataset_alike_whatever_its_blocks(cluster, tmp_path, monkeypatch):
    import ray.data

    from prag_ray.runtime import datasets

    monkeypatch.setattr(datasets, "FILE_ROWS", 20)
    monkeypatch.setattr(datasets, "on_cluster", lambda: True)
    found = set()
    for blocks in (2, 7):
        dataset = ray.data.range(50, override_num_blocks=blocks)
        with datasets.written(dataset, "events", Location.of(tmp_path / "ws")) as folder:
            assert [row["id"] for row in rows(Source(folder.uri))] == list(range(50))
            found.add(Source(folder.uri).fingerprint())
    assert (len(found), list(tmp_path.iterdir())) == (1, [])
