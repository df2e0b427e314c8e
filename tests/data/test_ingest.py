import csv
import gzip
import io
import json
import random
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from prag_ray import UserError
from prag_ray.data.catalogue import Catalogue
from prag_ray.data.config import DataConfig
from prag_ray.data.ingest import ingest
from prag_ray.data.location import Location
from prag_ray.data.tables import Source

HEADER = ("user", "item", "rating", "text")
IDS = ["0114709", "114709", "1e3", "NA", "null", "12345678901234567890"]
ROWS = [
    (user, item, 1 + (u + i) % 5, f'Café {u}, "very" good;\nline\u2028two {i}.')
    for u, user in enumerate(IDS)
    for i, item in enumerate(IDS)
]


def as_csv(rows=ROWS, header=HEADER, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return text.getvalue()


def as_amazon():
    names = ("reviewerID", "asin", "overall", "reviewText")
    return "".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in ROWS)


def as_parquet():
    stream = io.BytesIO()
    pq.write_table(pa.table(list(zip(*ROWS, strict=True)), HEADER), stream)
    return stream.getvalue()


@pytest.fixture
def read(tmp_path_factory):
    def run(content, name="reviews.csv", columns=None, encoding="utf-8", seed=0, **config):
        folder = tmp_path_factory.mktemp("ingest")
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        source = Source(str(folder / name), columns or {}, encoding)
        counts = ingest(source, DataConfig(**config), seed, Location.of(folder / "out"))
        return counts, pq.read_table(folder / "out/reviews").to_pylist(), folder / "out"

    return run


def test_ids_and_text_arrive_unchanged(read):
    counts, reviews, _ = read(as_csv())
    assert sorted(tuple(review[name] for name in HEADER) for review in reviews) == sorted(ROWS)
    assert (counts["users"], counts["items"], counts["scale"]) == (6, 6, [1, 5])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json.gz", gzip.compress(as_amazon().encode())),
        ("a.jsonl", "\ufeff" + as_amazon().replace("\n", "\r\n\r\n")),
        ("a.parquet", as_parquet()),
        ("a.csv", "\ufeff" + as_csv().replace("\n", "\r\n")),
        ("a.tsv", as_csv(delimiter="\t")),
        ("a.csv", as_csv([(u, i, f"{r},0", t) for u, i, r, t in ROWS], delimiter=";")),
        ("a.csv", as_csv([(f" {u} ", i, f"{r}.0 out of 5 stars", t) for u, i, r, t in ROWS])),
        ("a.csv", as_csv([(u, i, f"{r}.00E+00", t) for u, i, r, t in ROWS])),
        ("a.csv", as_csv([(u, i, f"{r}．０", t) for u, i, r, t in ROWS])),
        ("a.csv", "Reviews, spring\n\n" + as_csv()),
        ("a.csv", "Reviews,,,\n,,,\n" + as_csv()),
        ("a.csv", as_csv([*ROWS[:9], (), ("",) * 4, *ROWS[9:]])),
        ("a.csv", as_csv(header=("User ID", "ITEM", " Stars", "Review_Text"))),
        ("a.csv", as_csv(random.Random(0).sample(ROWS, len(ROWS)))),
        ("a [1]*.csv", as_csv()),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_every_way_of_saving_gives_the_clean_result(read, name, content):
    counts, reviews, _ = read(content, name)
    assert reviews == read(as_csv())[1]
    assert counts["rejected"] == {}


def test_a_named_encoding_and_column(read):
    content = as_csv(header=("user", "item", "Note", "text")).encode("utf-16")
    assert read(content, columns={"rating": "Note"}, encoding="utf-16")[1] == read(as_csv())[1]


def test_bad_rows_are_counted_and_kept(read):
    bad = [("", "a", 5, "A"), ("u", "a", "-", "B"), ("u", "a", 5, " "), ("u", "a", 50, "D")]
    counts, reviews, out = read(as_csv([*ROWS, *bad, ROWS[0], ("u", "a", 5, "E", "extra")]))
    assert reviews == read(as_csv())[1]
    assert counts["rejected"] == {
        "no user": 1,
        "rating is not a number": 1,
        "no text": 1,
        "rating is outside 1 to 5": 1,
        "repeats an earlier review": 1,
        "fields do not match the header": 1,
    }
    kept = {row["reason"]: row for row in pq.read_table(out / "rejected").to_pylist()}
    assert kept["rating is outside 1 to 5"]["row"] == len(ROWS) + 4
    assert json.loads(kept["rating is not a number"]["content"])["text"] == "B"
    assert kept["fields do not match the header"]["content"] == "u,a,5,E,extra"


def test_broken_json_lines_are_counted(read):
    half = '{"reviewerID": 7, "asin": 1.50, "overall": 5, "reviewText": "Half \\ud83d"}\n'
    counts, reviews, _ = read(f'{as_amazon()}{{"cut": \n[1]\n{half}', "a.json")
    assert counts["rejected"] == {"not a JSON object": 2}
    assert [(r["item"], r["text"]) for r in reviews if r["user"] == "7"] == [("1.50", "Half ?")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", as_csv([]), "no usable review"),
        ("a.csv", as_csv(header=("user", "item", "x", "text")), "--column rating=NAME"),
        ("a.csv", as_csv().encode("utf-16"), "--encoding"),
        ("a.json.gz", gzip.compress(as_amazon().encode())[:-30], "cannot be read"),
        ("a.parquet", as_parquet()[:-30], "cannot be read"),
        ("a.json", "[\n1\n]", "JSON object"),
    ],
    ids=range(7),
)
def test_an_unusable_file_gets_a_message(read, name, content, message):
    with pytest.raises(UserError, match=message) as raised:
        read(content, name)
    assert name in str(raised.value)


@pytest.mark.parametrize(
    ("ratings", "scale"),
    [
        ([0, 1], [0, 1]),
        ([4, 5], [1, 5]),
        ([2, 9], [1, 10]),
        ([0.5, 4], [0.5, 5]),
        ([-3, 3], [-3, 3]),
    ],
)
def test_the_scale_comes_from_the_data(read, ratings, scale):
    rows = [(u, i, ratings[n % 2], t) for n, (u, i, _, t) in enumerate(ROWS)]
    assert read(as_csv(rows))[0]["scale"] == scale


def timed(*times):
    return as_csv([(*row, time) for row, time in zip(ROWS, times, strict=False)], (*HEADER, "date"))


@pytest.mark.parametrize(
    "time",
    [
        "1707782400",
        "1707782400000",
        "2024-02-13",
        "2024-02-13T01:00+01:00",
        "13.02.2024",
        "2/13/24",
        "Feb 13, 2024",
        "20240213",
        "45335",
    ],
)
def test_times(read, time):
    assert read(timed(time))[1][0]["time"] == datetime(2024, 2, 13)


def test_a_counter_is_not_taken_for_a_spreadsheets_days(read):
    assert read(timed("45335", "7"))[1][0]["time"] == datetime(1970, 1, 1, 12, 35, 35)


def test_an_ambiguous_date_is_settled_by_other_dates_or_a_setting(read):
    with pytest.raises(UserError, match=r"01/02/2024.*data\.dates"):
        read(timed("01/02/2024"))
    assert read(timed("01/02/2024", "13/02/2024"))[1][0]["time"] == datetime(2024, 2, 1)
    assert read(timed("01/02/2024"), dates="month-first")[1][0]["time"] == datetime(2024, 1, 2)


def test_own_ids_and_split_are_kept(read):
    rows = [(*row, f"00{n}", "test" if n % 7 == 0 else "train") for n, row in enumerate(ROWS)]
    _, reviews, out = read(as_csv(rows, (*HEADER, "review_id", "split")))
    assert {(r["review_id"], r["split"]) for r in reviews} == {row[4:] for row in rows}
    catalogue = Catalogue(Location.of(out))
    assert catalogue.evidence.tolist() == [review["split"] == "train" for review in reviews]
    assert (catalogue.part == 1).sum() == 2  # tuning still has reviews, though the file names none


def test_production_holds_out_a_twentieth_and_cites_everything(read, sample):
    counts, _, out = read(sample[0].read_bytes(), split="none")
    assert counts["test"] == 0
    assert counts["valid"] == pytest.approx(counts["reviews"] / 20, abs=3)
    assert Catalogue(Location.of(out)).evidence.all()


def test_the_split_is_seeded_and_shards_hold_whole_items(read, sample):
    counts, reviews, out = read(sample[0].read_bytes())
    assert [counts[name] for name in ("train", "valid", "test")] == pytest.approx(
        [864, 108, 108], abs=4
    )
    assert [r["split"] for r in read(sample[0].read_bytes(), seed=1)[1]] != [
        r["split"] for r in reviews
    ]
    shards = [set(pq.read_table(file)["item"].to_pylist()) for file in (out / "reviews").iterdir()]
    assert len(shards) > 1
    assert sum(map(len, shards)) == counts["items"]
