"""Files in the shapes that shops' tools export. Their rows are invented, and model-written."""

import json
import shlex
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from prag_ray.data.reviews.corpus import Corpus
from prag_ray.data.reviews.passages import readable
from prag_ray.workspace.workspace import Workspace


def column(rows, name):
    return sorted(row[name] for row in rows)


def passages(read):
    corpus = Corpus(Workspace(read.ws).folder("ingest"))
    return sorted(readable(r["text"][a:b]) for r in read.reviews for a, b in corpus.passages(r))


def test_judge_me(ingested):
    read = ingested(reviews="judgeme-spam.csv")
    assert {r["text"]: (r["user"], r["headline"]) for r in read.reviews} == {
        "The spout pours without a drip.": ("Buyer A", "Pours well"),
        "The handle stays cool on a gas hob": ("Buyer D", "The handle stays cool on a gas hob"),
        "Keeps tea hot for two hours": ("Buyer A", "Keeps tea hot for two hours"),
    }
    assert column(read.rejected, "row") == [2, 3, 6]
    cited = ingested("--set=data.cite_headlines=true", reviews="judgeme-spam.csv")
    assert set(passages(cited)) - set(passages(read)) == {"Pours well"}
    assert column(cited.reviews, "review_id") == column(read.reviews, "review_id")


def test_woocommerce(ingested):
    read = ingested(reviews="woo-reviews-guests.csv")
    assert column(read.reviews, "user") == ["7", "Guest A", "Guest B", "Guest C"]
    assert column(read.rejected, "reason") == [
        "a reply",
        "not published (comment_approved is spam)",
    ]


@pytest.mark.parametrize("catalogue", ["woo-products.csv", "merchant-feed.tsv"])
def test_the_catalogues_id_is_the_one_that_the_reviews_use(ingested, catalogue):
    read = ingested(reviews="float-ids-reviews.csv", events="float-ids-events.csv", items=catalogue)
    assert [(row["item"], row["title"]) for row in read.items][:2] == [
        ("101", "Alder tent"),
        ("102", "Alder stove"),
    ]
    assert read.sessions == {"s1": ["101", "102"], "s2": ["102", "101"]}


@pytest.mark.parametrize(
    "flags", ["", "--column text=Negative_Review --column text=Positive_Review"]
)
def test_pros_and_cons_keep_their_sides(ingested, flags):
    read = ingested(*flags.split(), reviews="booking-two-texts.csv")
    corpus, sides = Corpus(Workspace(read.ws).folder("ingest")), {}
    for row, review in enumerate(read.reviews):
        for start, end in corpus.passages(review):
            [sides[review["text"][start:end]]] = corpus.sides(np.array([row]), np.array([start]))
    assert sides == {
        "The beds are wide and firm": 1,
        "Breakfast has fresh bread": 1,
        "The lift rattles all night": -1,
        "The shower is weak": -1,
    }


def test_a_books_author_is_no_user_and_zero_is_no_rating(ingested):
    read = ingested(reviews="zero-is-unrated.csv")
    assert column(read.reviews, "rating") == [2, 5]
    assert not any("Writer" in review["user"] for review in read.reviews)
    assert "--column rating= keeps" in read.printed
    assert len(ingested("--column=rating=", reviews="zero-is-unrated.csv").reviews) == 4
    other = ingested(reviews="item,author,stars,text\na,W,0,Slow.\na,W,5,Fast.\nb,V,3,Fair.\n")
    assert ("--column user=" in other.printed, "data.scale=[1,5]" in other.printed) == (True, True)


def test_a_bare_quotation_mark(ingested):
    assert ingested(reviews="tsv-bare-quote.tsv").texts == [
        '"Non-stick for real, eggs slide off.',
        "The handle stays cool.",
        'The shelf is only 12"',
        "The switch broke in a week.",
    ]


def test_markup_and_a_suffix_are_in_no_passage(ingested):
    assert passages(ingested(reviews="html-tags.csv")) == [
        "The photography is superb at night.",
        "The plot moves fast.",
        "The score is haunting.",
    ]
    assert passages(ingested("--column=item=Phone Name", reviews="read-more.csv")) == [
        "Fast charging.",
        "Good grip.",
        "The battery lasts two days",
        "The screen stays bright outdoors",
        "The speaker is loud.",
    ]


@pytest.mark.parametrize(
    ("ending", "reviews", "kept"),
    [
        ("Report abuse", 4, False),
        (" (Show original)", 4, False),
        (" Was this review helpful?", 60, False),
        (" The battery lasts two days.", 20, True),
    ],
)
def test_any_suffix_but_not_what_reviewers_agree_on(ingested, ending, reviews, kept):
    rows = "".join(f"i{n % 6},It weighs {n} grams.{ending}\n" for n in range(reviews))
    assert len(passages(ingested(reviews=f"item,text\n{rows}"))) == reviews * (1 + kept)


def test_objects_are_unwrapped_or_refused_with_a_key_that_works(ingested):
    read = ingested(reviews="mongo-dates.jsonl")
    assert {r["text"]: (r["user"], r["item"], r["time"].month) for r in read.reviews} == {
        "The zip runs smoothly.": ("Buyer A", "aa01", 1),
        "The pockets are deep.": ("Buyer A", "aa01", 2),
        "The seam split.": ("Buyer B", "aa02", 3),
    }
    file = "a.json", json.dumps({"item": "a", "text": {"en": "Warm.", "de": "Warm!"}})
    assert "--column text=text.en" in ingested(reviews=file).printed
    assert ingested("--column=text=text.en", reviews=file).texts == ["Warm."]


def test_a_byte_order_mark_is_honoured(ingested):
    for flags in ((), ("--encoding=cp1252",)):
        read = ingested(*flags, reviews="play-console-utf16.csv")
        assert read.texts == ["It drains the battery.", "Maps work offline."]


def test_ids_that_a_spreadsheet_has_rounded_are_refused_with_a_mend(ingested):
    read = ingested(reviews="excel-ids.csv")
    assert (read.status, "a spreadsheet has damaged" in read.printed) == (2, True)
    mend = shlex.split(read.printed.rpartition("or add ")[2].rstrip(".\n"))
    assert len(ingested(*mend, reviews="excel-ids.csv").items) == 4


def test_unicode_forms_are_one_id(ingested):
    assert column(ingested(reviews="nfd-reviews.csv").items, "item") == ["caf\xe9-mug"]


@pytest.mark.parametrize(
    ("name", "sessions"),
    [
        ("segment-nested.jsonl", ["tent stove", "tent"]),
        ("recbole-spaces.inter", ["10 11", "10 12"]),
        ("movielens-ratings.dat", ["10 11", "10 12"]),
        ("rees46-remove.csv", ["101 102", "103 101", "102"]),
        ("ga4-export.jsonl", ["first second", "first second", "evening"]),
        ("ga4-flat.csv", ["tent stove", "lipstick mascara", "lamp rope"]),
        ("pos-date-time.csv", ["january-latte january-scone", "june-muffin june-tea"]),
        ("zones-gmt-sign.csv", ["first second", "first second"]),
    ],
)
def test_logs(ingested, name, sessions):
    assert list(map(" ".join, ingested(events=name).sessions.values())) == sessions


def test_dotted_names_reach_into_json_and_parquet(ingested, tmp_path):
    rows = [
        {"who": {"key": "a", "n": n}, "ts": n, "lines": [{"code": "x"}, {"code": "y"}]}
        for n in (1, 2)
    ]
    flags = "--column=user=who.key", "--column=item=lines.code"
    read = ingested(*flags, events=("a.json", json.dumps(rows)))
    assert read.sessions == {"a#1": ["x", "y", "x", "y"]}
    pq.write_table(pa.Table.from_pylist(rows), file := tmp_path / "a.parquet")
    assert ingested(*flags, "--events", file).events == read.events


YOTPO = """Review ID,Review Creation Date,Review Status,Review Score,Review Title,Review Content,\
Comment Content,Reviewer Display Name,Reviewer Email,Product ID,Product Handle,Product SKU
1,2025-03-01,Published,4,Snug,Warm.,Thanks!,A,,11,hat,H1
2,2025-03-01,Pending,4,,Soon.,,B,,11,hat,H1
3,2025-03-01,Rejected,4,,Rude.,,C,,11,hat,H1
4,2025-03-01,Published,4,,Fast.,,D,,yotpo_site_reviews,,
"""
SHOPIFY = """product_handle,state,rating,title,author,email,location,body,reply,created_at
11,published,4,Snug,A,,Ohio,Warm.,Thanks!,2025-02-28 19:00:00 -0500
11,unpublished,4,,B,,,Soon.,,2025-03-01 00:00:00 -0500
"""
TRUSTPILOT = """Review Id,Review Created (UTC),Review Stars,Review Title,Review Content,\
Consumer Name,Reply Content,Product SKU
1,2025-03-01 00:00:00,4,Snug,Warm.,A,Thanks!,11
2,2025-03-01 00:00:00,4,Quick,Fast.,B,,
"""


@pytest.mark.parametrize("content", [YOTPO, SHOPIFY, TRUSTPILOT], ids=range(3))
def test_vendors_reviews_need_no_flags(ingested, content):
    read = ingested(reviews=content)
    [review] = read.reviews
    expected = ["A", "11", 4, "Warm.", datetime(2025, 3, 1), "train", "Snug"]
    assert list(review.values())[1:] == expected
    assert len(read.rejected) == content.count("\n") - 2


SNOWPLOW = """domain_sessionid,domain_userid,user_id,derived_tstamp,ecommerce_action_type,product_id
s,d,NULL,2025-03-01 10:00:00,product_view,a
s,d,NULL,2025-03-01 10:00:01,list_view,x
s,d,u,2025-03-01 10:00:02,add_to_cart,b
s,d,u,2025-03-01 10:00:03,remove_from_cart,x
s,d,u,2025-03-01 10:00:04,refund,x
"""
PERSONALIZE = (
    "USER_ID,ITEM_ID,TIMESTAMP,EVENT_TYPE\nu,a,1740823200,Click\nu,b,1740823202,AddToCart\n"
)


@pytest.mark.parametrize("content", [SNOWPLOW, PERSONALIZE], ids=range(2))
def test_vendors_events_need_no_flags(ingested, content):
    read = ingested(events=content)
    assert [(e["user"], e["item"], e["type"]) for e in read.events] == [
        ("u", "a", "view"),
        ("u", "b", "cart"),
    ]
    assert len(read.sessions) == 1


def test_orders_are_baskets_without_the_cancelled_ones(ingested):
    read = ingested(
        events="Name,Email,Financial Status,Created at,Lineitem quantity,Lineitem sku\n"
        "#1,,paid,2025-03-01,1,a\n#1,,,2025-03-01,2,b\n#1,,,2025-03-01,-1,c\n"
        "#2,,refunded,2025-03-02,1,a\n#2,,,2025-03-02,1,d\n"
    )
    assert (read.sessions, column(read.events, "type")) == ({"#1": ["a", "b"]}, ["purchase"] * 2)
    assert "5 rows: 2 read, 3 set aside" in read.printed
