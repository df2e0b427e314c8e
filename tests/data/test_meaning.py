"""Statuses, placeholders, types, times and ids: what a cell means, and what is said if unsure."""

import json
import re
import shlex
from datetime import datetime

import pytest

from prag_ray.data.conditions import amount
from prag_ray.data.config import DataConfig, EventsConfig
from prag_ray.data.events.parsing import read_events
from prag_ray.data.events.types import usual_kind
from prag_ray.data.read.source import Source

STATUSES = "item,text,status,state,lang\na,One.,live,OK,en\na,Two.,Q,OH,en\na,Drei.,spam,NY,de\n"


def advised(printed, start="--set"):
    return shlex.split(re.search(rf"{start} ('[^']*'|\S*[^\s.,;])", printed)[0])


def test_an_unknown_status_is_a_question_whose_answers_work(ingested):
    asked = ingested(reviews=STATUSES)
    assert (asked.status, "unknown values: Q (1)" in asked.printed) == (2, True)
    assert ingested(*advised(asked.printed), reviews=STATUSES).texts == ["One.", "Two."]
    assert ingested("--set=data.unpublished=q", reviews=STATUSES).texts == ["One."]
    assert len(ingested(*advised(asked.printed, "--column"), reviews=STATUSES).texts) == 3
    assert ingested("--where=status=Q", reviews=STATUSES).texts == ["Two."]


def test_where_chooses_rows_in_the_files_that_have_its_column(ingested):
    log = "session,item,time,lang\ns,a,2025-01-01,de\ns,b,2025-01-02,de\ns,c,2024-01-01,de\n"
    flags = "--column=status=", "--where=reviews:lang=EN", "--where=time>=2025-01-01"
    read = ingested(*flags, reviews=STATUSES, events=log)
    assert (read.texts, read.sessions) == (["One.", "Two."], {"s": ["a", "b"]})
    assert [row["reason"] for row in read.rejected] == ["not chosen by --where"]
    assert ingested("--set=seed=1", ws=read.ws).texts == read.texts
    for wrong, message in (
        ("langue=en", "no file has"),
        ("lang", "no condition"),
        ("time<x", "no number"),
    ):
        assert (
            message in ingested(flags[0], f"--where={wrong}", reviews=STATUSES, events=log).printed
        )


@pytest.mark.parametrize("nobody", ["", "NULL", "0", "Anonymous", "(not set)", "None", "\\N", "NA"])
def test_nobody_is_not_somebody(ingested, nobody):
    users = [nobody] * 4 + ["1", "7"]
    rows = "".join(f"{user},a,Text {n}.,{n}\n" for n, user in enumerate(users))
    read = ingested(reviews=f"user,item,text,time\n{rows}")
    assert len({review["user"] for review in read.reviews}) == 6
    rows = "".join(f"{user},v{n // 2},a,{n}\n" for n, user in enumerate(users[:4] + ["1"] * 1))
    assert len(ingested(events=f"user_id,anonymous_id,item,time\n{rows}").sessions) == 3


def test_zero_among_numbered_users_is_one_unless_the_setting_says_otherwise(ingested):
    log = "user,item,time\n" + "".join(f"{n // 2},{n % 2},{n}\n" for n in range(8))
    read = ingested(events=log)
    assert read.sessions["0#1"] == ["0", "1"]
    assert "0#1" not in ingested(*advised(read.printed), events=log).sessions


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("view", "view clicks view_item ProductViewed select_item listen pv"),
        ("cart", "addtocart carts add_to_wishlist Product_Added begin_checkout"),
        ("purchase", "transaction orders Order_Completed buy"),
        ("ignore", "Product_Removed order_cancelled Product_List_Viewed impression returned"),
    ],
)
def test_types(kind, names):
    assert {usual_kind(name) for name in names.split()} == {kind}


@pytest.mark.parametrize("setting", ["1=view,2=purchase", "{1: view, '2': purchase}"])
def test_coded_types_are_views_until_a_setting_maps_them(ingested, setting):
    log = "session,item,time,type\ns,a,1,1\ns,b,2,2\ns,c,3,3\n"
    assert "unknown types are taken as views: 1, 2, 3" in ingested(events=log).printed
    read = ingested(f"--set=events.types={setting}", events=log)
    assert [event["type"] for event in read.events] == ["view", "purchase"]
    assert "types 1 (1) as view, 2 (1) as purchase, 3 (1) left out" in read.printed


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("date,time", "13/02/2024,9:30 AM", "13/02/2024,2:00 PM"),
        ("date,time", "45335,0.395833333333", "2024-02-13 00:00:00,14:00"),
        (
            "date,time,Time Zone",
            "2024-02-13,04:30,Eastern Time (US & Canada)",
            "2024-02-13,15:00,CET",
        ),
        ("date,event_timestamp", "20240213,1707816600000000", "20240213,1707832800000000"),
        ("time", "45335.395833333333", "13.02.2024 14:00"),
        ("time", "45335.395833333333", "2024-02-13T14:00:00Z"),
        ("date,time", "20240213,093000", "20240213,1400"),
        ("purchase_date,purchase_time", "2024-02-13,09:30", "2024-02-13,14:00"),
        ("collector_tstamp,timezone", "2024-02-13 09:30,Asia/Tokyo", "2024-02-13 14:00,CET"),
        ("time", "20240213093000", "1707832800000"),
        (
            "time",
            "Tue Feb 13 2024 15:00:00 GMT+0530 (India Standard Time)",
            "Tue Feb 13 06:00:00 PST 2024",
        ),
        ("time", "2024-02-13 10:30:00 Europe/Berlin", "2024-02-13 11:00:00 UTC-3"),
    ],
)
def test_times(ingested, header, first, second):
    read = ingested(events=f"session,item,{header}\ns,b,{second}\ns,a,{first}\n")
    times = [datetime(2024, 2, 13, 9, 30), datetime(2024, 2, 13, 14)]
    assert [event["time"] for event in read.events] == times


def test_a_finer_time_of_something_else_is_not_taken(ingested):
    read = ingested(reviews="item,text,date,published_at\na,Warm.,2024-02-13,2025-01-01 10:00:01\n")
    assert read.reviews[0]["time"] == datetime(2024, 2, 13)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("12{}", "leading zeros"),
        ("gid://shop/Product/0012{}", "a prefix"),
        ("x{}", "differ in kind"),
    ],
)
def test_tables_that_share_few_ids_say_why(ingested, other, cause):
    log = "".join(f"s,{other.format(n)},{n}\n" for n in range(3))
    reviews = "".join(f"0012{n},Text {n}.\n" for n in range(3))
    assert (
        cause
        in ingested(reviews=f"item,text\n{reviews}", events=f"session,item,time\n{log}").printed
    )


def test_variants_are_grouped_and_a_copy_counts_once(ingested):
    read = ingested(
        "--set=data.group_variants=true",
        reviews="review_id,user,item,text\n1,u,red,Warm.\n2,u,blue,Warm.\n3,v,blue,Soft.\n",
        events="session,item,time\ns,red,1\ns,lamp,2\n",
        items="id,title,item_group_id\nred,Hat,hat\nblue,Hat,hat\nlamp,Lamp,0\n",
    )
    assert [(r["item"], r["text"]) for r in read.reviews] == [("hat", "Warm."), ("hat", "Soft.")]
    assert (read.sessions, [row["title"] for row in read.items]) == (
        {"s": ["hat", "lamp"]},
        ["Hat", "Lamp"],
    )


def test_what_only_looks_like_another_role_is_left_alone(ingested):
    assert ingested(reviews="item,review,liked\na,Heavy.,1\na,Light.,0\n").texts == [
        "Heavy.",
        "Light.",
    ]
    review = {"item": "a", "review": {"text": "Broke."}, "replies": [{"text": "Sorry."}]}
    assert ingested(reviews=("a.json", json.dumps(review))).texts == ["Broke."]
    lines = "transaction_id,user,item,time,status\n1,u,a,1,paid\n2,u,b,2,paid\n3,u,c,3,canceled\n"
    assert ingested(events=lines).sessions == {"u#1": ["a", "b"]}
    books = "session,user_id,item,author,time\ns,,a,Writer One,1\ns,,b,Writer Two,2\n"
    assert ingested(events=books).sessions == {"s": ["a", "b"]}


def test_a_products_title_is_no_headline(ingested):
    read = ingested(reviews="item,title,text\na,Oak pan,Heavy.\na,Oak pan,\n")
    assert (read.texts, "headline" in read.reviews[0]) == (["Heavy."], False)


def test_a_dry_run_shows_rows_and_warnings_and_writes_nothing(ingested):
    read = ingested("--dry-run", reviews="judgeme-spam.csv")
    assert not read.ws.exists()
    for shown in ("text=body", "The spout pours", "curated is spam"):
        assert shown in read.printed
    ws = ingested(reviews="nfd-reviews.csv").ws
    before = {file: file.stat().st_mtime_ns for file in ws.rglob("*")}
    assert "glaze" in ingested("--dry-run", ws=ws).printed
    assert {file: file.stat().st_mtime_ns for file in ws.rglob("*")} == before


def test_a_split_without_test_rows_says_why(ingested):
    reviews = "user,item,text\n" + "".join(f"u{n},a,Text {n}.\n" for n in range(40))
    printed = ingested(
        "--set=data.split=random", reviews=reviews, events="rees46-remove.csv"
    ).printed
    assert "no test reviews, as each user keeps a review for training" in printed
    assert "no test sessions, as a tenth of so few" in printed


def test_a_file_to_answer_is_cut_as_the_training_log_was(tmp_path):
    rows = "u,a,0,view\nu,b,9000,view\nNULL,a,0,view\nv,a,0,remove_from_cart\n"
    (file := tmp_path / "a.csv").write_text(f"user,item,time,type\n{rows}")

    def asked(**config):
        source = Source(str(file))
        read = read_events(source, DataConfig(), EventsConfig(**config), source.refuse, asking=True)
        return [(row["session"], row["item"]) for row in read.table.to_pylist()]

    assert asked() == [("u#1", "a"), ("u#2", "b"), ("v#1", "")]
    assert asked(from_reviews=True) == [("u", "a"), ("u", "b"), ("v", "a")]


def test_amounts():
    cells = ["10 USD", "$1,299.00", "12,50 €", "1.299,00", "1,299", "0,125", "-3", "EUR 5", "free"]
    assert list(map(amount, cells)) == [10, 1299, 12.5, 1299, 1299, 0.125, -3, 5, None]
