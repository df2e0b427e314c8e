import csv
import gzip
import io
import json
import lzma
import random
import zipfile
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from prag_ray import UserError
from prag_ray.data.config import DataConfig
from prag_ray.data.read.source import Source
from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.ingest import write_corpus
from prag_ray.data.storage.location import Location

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


def as_array(rows=ROWS, **style):
    return json.dumps([dict(zip(HEADER, row, strict=True)) for row in rows], **style)


def as_sheet(rows=ROWS):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"strings_to_formulas": False}) as book:
        book.add_worksheet("Notes").write(0, 0, "Exported in spring")
        sheet = book.add_worksheet("Data")
        for number, row in enumerate([("Reviews",), (), HEADER, *rows]):
            sheet.write_row(number, 1, row)
    return stream.getvalue()


def zipped(**tables):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("hashes.txt", "MD5 of the file")
        for name, content in tables.items():
            archive.writestr(f"export/{name}.csv", content)
    return stream.getvalue()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def run(content, name="reviews.csv", columns=None, encoding="utf-8", seed=0, **config):
        folder = tmp_path_factory.mktemp("ingest")
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        source = Source(str(folder / name), columns or {}, encoding)
        counts = write_corpus(source, DataConfig(**config), seed, Location.of(folder / "out"))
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
        ("a.tsv", as_csv(delimiter="\t").encode("utf-16")),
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
        ("a.csv", "sep=;\n" + as_csv(delimiter=";")),
        ("a.json", as_array()),
        ("a.json", as_array(indent=2)),
        ("a.json", json.dumps({"reviews": json.loads(as_array())}, indent=2)),
        ("a.xlsx", as_sheet()),
        ("A.CSV.XZ", lzma.compress(as_csv().encode())),
        ("a.zip", zipped(a=as_csv(ROWS[:9]), b=as_csv([r[::-1] for r in ROWS[9:]], HEADER[::-1]))),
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
    bad = [("u", "", 5, "A"), ("u", "a", "-", "B"), ("u", "a", 5, " "), ("u", "a", 50, "D")]
    counts, reviews, out = read(as_csv([*ROWS, *bad, ROWS[0], ("u", "a", 5, "E", "extra")]))
    assert reviews == read(as_csv())[1]
    assert counts["rejected"] == {
        "no item": 1,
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
        ("a.csv", as_csv(header=("user", "item", "rating", "x")), "--column text=NAME"),
        ("a.csv", as_csv([(u, i, "", t) for u, i, _, t in ROWS]), "36 × no rating.*rating="),
        ("a.zip", zipped(a=as_csv())[:-30], "cannot be read"),
        ("a.csv.xz", lzma.compress(as_csv().encode())[:-30], "cannot be read"),
        ("a.xlsx", as_sheet()[:-30], "cannot be read"),
        ("a.json", as_array()[:-30], "cannot be read"),
        ("a.json", json.dumps({"item": {"0": "a"}, "text": {"0": "b"}}), "whole column"),
        ("a.csv", "x" * 5_000_000, "over 4,000,000 bytes"),
        ("a.csv", as_csv().encode("cp1252", "replace"), "--encoding"),
        ("a.json.gz", gzip.compress(as_amazon().encode())[:-30], "cannot be read"),
        ("a.parquet", as_parquet()[:-30], "cannot be read"),
        ("a.json", "[\n1\n]", "JSON object"),
        ("a.txt", as_amazon(), "End its name with .jsonl"),
        ("a.csv", "7,12,4,Warm.\n", "first line is no header"),
    ],
    ids=range(16),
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
    corpus = Corpus(Location.of(out))
    assert corpus.evidence.tolist() == [review["split"] == "train" for review in reviews]
    assert (corpus.part == 1).sum() == 2  # tuning still has reviews, though the file names none


def test_production_holds_out_a_twentieth_and_cites_everything(read, sample):
    counts, _, out = read(sample[0].read_bytes(), split="none")
    assert counts["test"] == 0
    assert counts["valid"] == pytest.approx(counts["reviews"] / 20, abs=3)
    assert Corpus(Location.of(out)).evidence.all()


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


CELL = st.text(st.sampled_from([*"ab1 ,;|\"'\\#=\t\n\u2028é😀"]), min_size=1, max_size=12)
CELL = CELL.filter(lambda cell: cell == cell.strip())
WRITERS = {
    "a.csv": as_csv,
    "b.csv": lambda rows: "\ufeffTitle\r\n" + as_csv(rows, delimiter=";", lineterminator="\r\n"),
    "a.tsv": lambda rows: as_csv(rows, delimiter="\t", quoting=csv.QUOTE_ALL),
    "a.json": as_array,
    "a.xlsx": as_sheet,
}


@settings(max_examples=30)
@given(
    st.sets(st.tuples(CELL, CELL | st.sampled_from(IDS), st.just(4), CELL), min_size=1, max_size=6),
    st.sampled_from(list(WRITERS)),
)
def test_any_cells_come_back_from_any_format(read, rows, name):
    reviews = read(WRITERS[name](sorted(rows)), name)[1]
    assert {tuple(review[column] for column in HEADER) for review in reviews} == rows


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
def test_the_end_of_a_large_file_is_read_like_its_start(tmp_path, name):
    rows = [(n, n, 5, "Plain") for n in range(100_000)] + ROWS
    (tmp_path / name).write_text(WRITERS[name](rows), encoding="utf-8")
    with (source := Source(str(tmp_path / name))).open(source.refuse) as batches:
        table = batches.read_all()
    assert [tuple(row.values()) for row in table.slice(100_000).to_pylist()] == [
        tuple(map(str, row)) for row in ROWS
    ]


@pytest.mark.parametrize("place", [0, 100, 30_000])
def test_a_csv_row_over_the_limit_is_refused_wherever_it_is(read, place):
    with pytest.raises(UserError, match="over 4,000,000 bytes"):
        read(as_csv([ROWS[0]] * place + [("u", "a", 5, "x" * 4_000_001), *ROWS]))


def test_what_is_over_a_limit_is_set_aside(read):
    long = [("u", "a", 5, "x" * n) for n in (100_000, 100_001, 4_000_001)] + [("u" * 1001, *"a5x")]
    lines = (json.dumps(dict(zip(HEADER, row, strict=True))) for row in long + ROWS)
    counts = read("\n".join(lines), "a.jsonl")[0]
    assert counts["reviews"] == len(ROWS) + 1
    assert counts["rejected"] == {
        "text is over 100,000 characters": 1,
        "row is over 4,000,000 bytes": 1,
        "id is over 1,000 characters": 1,
    }


def test_items_and_texts_are_enough(read):
    rows = [(n % 10, f"Text {n // 2}") for n in range(400)]
    counts, reviews, out = read(as_csv(rows, ("item", "text")))
    assert (counts["reviews"], counts["users"]) == (400, 200)
    assert {(review["rating"], review["split"]) for review in reviews} == {(None, "train")}
    assert (Corpus(Location.of(out)).part == 1).sum() == 20  # tuning still has its share
