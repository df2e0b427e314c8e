import subprocess
import sys
from urllib.parse import urlencode

import pandas as pd
import pyarrow.parquet as pq
import pytest

import prag_ray
from prag_ray.serve.batches import apart
from prag_ray.serve.schemas import MAX_BODY

SESSION = ["alder-tent", "no such item", "alder-bag"]


def test_explanations_are_the_batch_jobs(service, shop):
    batch = pq.read_table(shop / "explanations").to_pylist()[:100]
    pairs = [{"user": row["user"], "item": row["item"], "polarity": "auto"} for row in batch]
    status, answer = service.ask("/v1/explain", {"pairs": pairs, "deadline_ms": 0})
    assert status == 200
    assert answer["explanations"] == [
        row | {"rating": pytest.approx(row["rating"], abs=2e-4)} for row in batch
    ]


def test_recommendations_are_the_librarys(service, shop):
    body = {"session": SESSION, "k": 12, "exclude": ["alder-bag", "gale-tent"], "explain": True}
    listed = service.ask("/v1/recommend", body | {"deadline_ms": 60_000})[1]["items"]
    expected = prag_ray.load(shop).recommend(**body)
    assert [found["item"] for found in listed] == [found["item"] for found in expected]
    assert all(found["title"] for found in listed)
    for ours, theirs in zip(listed, expected, strict=True):
        assert ours["explanation"]["citations"] == theirs["explanation"]["citations"] != []
    assert "explanation" not in service.ask("/v1/recommend", {"session": []})[1]["items"][0]


def test_summaries_are_the_stored_rows(service, shop):
    status, answer = service.ask("/v1/summary", {"items": ["fjell-bag", "?", "alder-tent"]})
    model = prag_ray.load(shop)
    assert (status, answer["unknown"]) == (200, ["?"])
    assert answer["summaries"] == model.summarize("fjell-bag") + model.summarize("alder-tent") != []


def test_a_citation_opens_in_its_review_and_a_test_review_does_not(service, shop):
    [answer] = service.ask("/v1/explain", {"pairs": [{"item": "alder-tent"}]})[1]["explanations"]
    cited = answer["citations"][0]
    review = service.ask(f"/v1/reviews/{cited['review_id']}")[1]
    assert review["text"][cited["start"] : cited["end"]] == cited["quote"]
    assert set(review) == {"review_id", "item", "title", "rating", "scale", "text", "version"}
    assert (review["title"], review["scale"]) == ("Alder tent", [1, 5])
    held_out = pq.read_table(shop / "reviews", filters=[("split", "=", "test")])["review_id"][0]
    assert service.ask(f"/v1/reviews/{held_out}")[0] == 404


@pytest.mark.parametrize(
    ("query", "items"),
    [("TENT+%C3%A1lder", ["alder-tent"]), ("alder-bag", ["alder-bag"]), (".*", []), ("%25", [])],
)
def test_search_takes_words_as_text(service, query, items):
    assert [found["item"] for found in service.ask(f"/v1/items?q={query}")[1]["items"]] == items


def test_search_finds_plurals_and_categories_and_counts_what_it_leaves_out(service, shop):
    items = pd.read_parquet(shop / "items")
    tents = items[items.category.str.contains("Tents")]
    found = service.ask("/v1/items?q=tents&limit=2&fields=price")[1]
    assert (len(found["items"]), found["total"]) == (2, len(tents))
    assert all(row["price"] == tents.set_index("item").price[row["item"]] for row in found["items"])
    cheap = service.ask(f"/v1/items?q=tents&where=price%3C%3D{tents.price.min()}")[1]["items"]
    assert [row["item"] for row in cheap] == [*tents.item[tents.price == tents.price.min()]]
    assert service.ask("/v1/catalogue")[1]["categories"] == sorted(set(items.category))
    assert service.ask("/v1/items?fields=colour")[0] == 422


def test_each_count_has_as_many_reviewers_behind_it(service, served):
    authors = pd.read_parquet(served / "reviews").set_index("review_id")
    for row in service.ask("/v1/summary", {"items": ["alder-tent"]})[1]["summaries"]:
        asked = urlencode({name: row[name] for name in ("item", "topic", "polarity")})
        found = service.ask(f"/v1/mentions?{asked}&limit=100")[1]
        users = {authors.user[m["review_id"]] for m in found["mentions"]}
        assert found["reviewers"] == len(found["mentions"]) == len(users) == row["reviewers"]
        for m in found["mentions"]:
            assert authors.text[m["review_id"]][m["start"] : m["end"]] == m["quote"]
        later = service.ask(f"/v1/mentions?{asked}&offset=1&limit=1")[1]["mentions"]
        assert later == found["mentions"][1:2]


def test_the_examples_of_the_api_page_get_real_answers_and_counts_are_described(service):
    schema = service.ask("/openapi.json")[1]
    answers = {
        path: service.ask(
            path, ways["post"]["requestBody"]["content"]["application/json"]["example"]
        )
        for path, ways in schema["paths"].items()
        if "post" in ways
    }
    assert [(status, answer.get("unknown", [])) for status, answer in answers.values()] == [
        (200, [])
    ] * 4
    assert answers["/v1/explain"][1]["explanations"][0]["text"]
    for name in ("Explanation", "Summary"):
        fields = schema["components"]["schemas"][name]["properties"]
        assert all(fields[field]["description"] for field in ("support", "reviews", "polarity"))


def test_users_that_are_not_known_are_named(service):
    pairs = [{"item": "alder-tent", "user": user} for user in ("shopper-001", "shoper", None)]
    assert service.ask("/v1/explain", {"pairs": pairs})[1]["unknown_users"] == ["shoper"]
    for user, unknown in (("shopper-001", []), ("shoper", ["shoper"])):
        assert service.ask("/v1/recommend", {"user": user})[1]["unknown_users"] == unknown


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "message"),
    [
        ("/v1/items", None, {"Authorization": "Bearer wrong"}, 401, "Bearer KEY"),
        ("/metrics", None, {"Authorization": "é"}, 401, "Bearer KEY"),
        ("/nowhere", None, {}, 404, "Not Found"),
        ("/v1/explain", b" " * (MAX_BODY + 1), {}, 413, "1,000,000 bytes"),
        ("/v1/explain", b'{"pairs": [', {}, 422, "not JSON"),
        ("/v1/explain", b"\xff\xfe\xfd", {}, 422, "body"),
        ("/v1/explain", {"pairs": []}, {"Content-Type": "text/plain"}, 422, "Content-Type"),
        ("/v1/explain", {"pairs": [{"item": 7}]}, {}, 422, "pairs.0.item"),
        ("/v1/explain", {"pairs": [{"item": "\ud800"}]}, {}, 422, "pairs.0.item"),
        ("/v1/explain", {"pairs": [{"item": "a"}] * 101}, {}, 422, "at most 100"),
        ("/v1/summary", {"items": ["a"] * 101}, {}, 422, "at most 100"),
        ("/v1/recommend", {"session": [], "k": 0}, {}, 422, "k: "),
        ("/v1/recommend", {"session": [], "explian": True}, {}, 422, "explian"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_have_one_shape(service, path, body, headers, status, message):
    found, answer = service.ask(path, body, **headers)
    assert (found, list(answer), answer["error"]["status"]) == (status, ["error"], status)
    assert message in answer["error"]["message"]


def test_requests_are_counted(service):
    service.ask("/v1/recommend", {"session": SESSION})
    assert 'prag_requests_total{route="/v1/recommend",status="200"}' in service.ask("/metrics")[1]


def test_schemathesis_finds_no_server_error(service, tmp_path):
    checks = "not_a_server_error,response_schema_conformance,status_code_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"]
    command += ["-H", "Authorization: Bearer secret", "-c", checks, "-n", "25", "--seed", "0"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, run.stdout


def test_a_bad_request_fails_alone():
    results = apart(lambda batch: [1 / n for n in batch], [2, 0, 4])
    assert (results[0], type(results[1]), results[2]) == (0.5, ZeroDivisionError, 0.25)
