"""The page and the report, as a visitor uses them."""

import csv
import re
import shutil
from contextlib import suppress

import pyarrow.parquet as pq
import pytest
from playwright.sync_api import expect, sync_playwright

import prag_ray

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
TENT = "#item=alder-tent&seen=alder-tent"


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, BROWSERS)), None)
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(service, browser):
    """Opens the page with the key, and fails on any error in its scripts or request elsewhere."""
    pages, faults = [], []

    def open_(address="", **options):
        pages.append(page := browser.new_page(**options))
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith((service.url, "data:")) or faults.append(r))
        page.add_init_script("sessionStorage.setItem('key', 'secret')")
        page.goto(f"{service.url}/{address}")
        return page

    yield open_
    for page in pages:
        page.close()
    assert faults == []


def settled(page):
    expect(page.locator("h1")).to_be_visible()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    return page


def names(page, section):
    return settled(page).locator(f"#{section} h3 a").all_inner_texts()


def test_a_page_opened_during_start_up_fills_in_and_asks_for_the_key(browser, launched, until):
    """It must be the first to use the service."""

    def status():
        with suppress(OSError):
            return launched.ask("/v1/items")[0]

    assert until(status) == 503
    (page := browser.new_page()).goto(launched.url)
    expect(page.get_by_role("alert")).to_contain_text("is starting")
    launched.ready()
    for key, notice in (("wrong", "Enter the service's API key."), ("secret", "That key is not")):
        expect(page.get_by_role("alert")).to_contain_text(notice)
        expect(page.get_by_label("API key")).to_be_focused()
        page.keyboard.type(f"{key}\n")
    assert len(names(page, "own")) == 6
    page.reload()
    assert len(names(page, "own")) == 6
    expect(page.get_by_role("alert")).to_be_hidden()
    page.close()


def test_a_product_has_its_sentences_its_counts_and_the_reviews_behind_them(visit, served):
    page, model = settled(visit(TENT)), prag_ray.load(served)
    expect(page.get_by_text("Id: alder-tent")).to_be_visible()
    expect(page.locator("#verdicts .sentence")).to_have_count(2)
    for kind in ("similar", "together"):
        expected = model.related(["alder-tent"], kind=kind, k=3, fields=["title"])
        assert names(page, kind) == [row["title"] for row in expected]

    con = next(row for row in model.summarize("alder-tent") if row["polarity"] == "negative")
    expect(page.locator("#cons .sentence").first).to_contain_text(con["text"])
    page.locator("#cons .tally.negative").first.click()
    expect(page.locator("dialog h2")).to_have_text(
        f"Alder tent: reviews that fault “{con['topic']}”"
    )
    expect(page.locator("dialog mark")).to_have_count(min(con["reviewers"], 10))
    page.keyboard.press("Escape")
    page.locator("#cons .citation").first.click()
    expect(page.locator("dialog mark")).to_have_text([c["quote"] for c in con["citations"]])
    expect(page.locator("dialog")).to_contain_text("on a scale of 1 to 5")


def test_filters_a_basket_and_a_customers_list(visit, served):
    page, model = settled(visit(TENT)), prag_ray.load(served)
    page.get_by_role("button", name="Add to the basket").dblclick()
    expect(page.locator("#basket li")).to_have_count(1)
    page.get_by_label("Price at most").fill("60")
    page.get_by_label("In stock only").check()
    page.get_by_label("Shopper's id").fill("shopper-001")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="prag-ray").click()
    expect(page.locator("#own h2")).to_have_text("For shopper-001")
    asked = {"k": 6, "where": ["price<=60", "in_stock=true"], "fields": ["title"]}
    for section, session, kind in (
        ("own", [], "next"),
        ("with-basket", ["alder-tent"], "together"),
    ):
        expected = model.recommend(session, user="shopper-001", kind=kind, **asked)
        assert names(page, section) == [row["title"] for row in expected] != []
    expect(page.locator("#stranger")).to_be_hidden()


def test_reload_and_back_keep_the_visit_and_a_double_click_counts_once(visit):
    page = settled(visit(TENT))
    page.locator("#similar h3 a").first.dblclick()
    expect(page.locator("#seen li")).to_have_count(2)
    listed = names(page, "next")
    page.reload()
    assert names(page, "next") == listed
    page.locator("#seen button").first.dblclick()
    expect(page.locator("#seen li")).to_have_count(1)
    page.go_back()
    expect(page.locator("#seen li")).to_have_count(2)
    page.go_back()
    expect(page.locator("h1")).to_have_text("Alder tent")


def test_a_mistyped_id_and_a_cut_search_are_named(visit):
    page = visit("#item=alder-tnet&user=shoper-1")
    expect(page.get_by_text("No product has the id “alder-tnet”")).to_be_visible()
    expect(page.get_by_text("No shopper has the id “shoper-1”")).to_be_visible()
    page.get_by_label("Find products").fill("camping")
    expect(page.locator("#found")).to_contain_text(re.compile(r"The first 12 of \d\d products"))
    page.get_by_role("button", name="Show more products").click()
    expect(page.locator("#found li").nth(12)).to_be_visible()


def test_a_keyboard_keeps_its_place(visit):
    page = settled(visit())
    page.get_by_label("Find products").focus()
    page.keyboard.type("alder tents\n")
    assert names(page, "found") == ["Alder tent"]
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Alder tent", level=1)).to_be_focused()
    settled(page).keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Take out of the basket")).to_be_focused()


def test_on_a_phone_a_tap_shows_the_product_and_controls_fit_a_finger(visit):
    page = settled(visit(**PHONE))
    page.locator("#found a").last.tap()
    expect(page.get_by_role("button", name="Add to the basket")).to_be_in_viewport()
    controls = settled(page).locator("button:visible, input:visible, h3 a:visible")
    assert min(controls.evaluate_all("all => all.map(c => c.offsetHeight)")) >= 44
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_text("Filters, shopper and basket").tap()
    expect(page.get_by_label("Category")).to_be_in_viewport()


def test_without_a_network_no_old_list_stands_and_the_page_recovers(visit):
    page = settled(visit(TENT, **PHONE))
    page.context.set_offline(True)
    page.locator("#next h3 a").last.tap()
    page.mouse.wheel(0, 500)
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.locator("#next li")).to_have_count(0)
    page.context.set_offline(False)
    assert page.locator("h1").inner_text() not in (listed := names(page, "next")) and listed
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_refusal_is_tried_again_and_a_bad_request_is_shown_in_its_place(visit, full_queue):
    with full_queue():
        page = visit(TENT)
        expect(page.get_by_role("alert")).to_contain_text("busy")
        expect(page.locator("#similar .why")).to_have_text(["Reading its reviews…"] * 3)
    expect(page.locator("#verdicts .sentence")).to_have_count(2)
    expect(page.locator("#similar .sentence")).to_have_count(3)
    expect(page.get_by_role("alert")).to_be_hidden()
    page = visit(f"{TENT}&price=cheap")
    expect(page.locator("#similar .warning")).to_contain_text("'cheap' is no number")


def test_markup_stays_text(visit, served, markup, commit, tmp_path):
    titles = pq.read_table(served / "items").to_pylist()
    with (tmp_path / "titles.csv").open("w", newline="") as file:
        rows = [(row["item"], f"{row['title']} {markup}") for row in titles]
        csv.writer(file).writerows([("item", "title"), *rows])
    commit("--items", tmp_path / "titles.csv")
    page = settled(visit(f"{TENT}&user={markup}"))
    expect(page.locator("#next h3")).to_contain_text([markup] * 6)
    expect(page.locator("#filters")).to_be_hidden()
    page.locator(".citation").first.click()
    expect(page.locator(".review-text").first).to_contain_text(markup)
    assert (page.locator("img, b").count(), page.title()) == (0, "prag-ray")


def test_the_api_page_loads_from_this_host(visit):
    expect(visit("docs").get_by_text("/v1/recommend")).to_be_visible()


def test_the_report_finds_a_product_and_fits_a_phone(browser, shop):
    page = browser.new_page(**PHONE)
    page.goto((shop / "report.html").as_uri())
    page.get_by_label("A product's name or id").fill("ALDER tents")
    (found := page.locator(".product:visible")).locator("summary").click()
    for row in prag_ray.load(shop).summarize("alder-tent"):
        if row["text"] and row["rank"] <= 5:
            expect(found).to_contain_text(row["text"])
            expect(found).to_contain_text(row["citations"][0]["review_id"])
    page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.close()
