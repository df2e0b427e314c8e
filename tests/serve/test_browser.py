import csv
import shutil

import pyarrow.parquet as pq
from playwright.sync_api import expect, sync_playwright

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def test_a_visitor_builds_a_session_and_markup_stays_text(
    service, served, markup, commit, tmp_path
):
    titles = pq.read_table(served / "items").to_pylist()
    with (tmp_path / "titles.csv").open("w", newline="") as file:
        rows = [(row["item"], f"{row['title']} {markup}") for row in titles]
        csv.writer(file).writerows([("item", "title"), *rows])
    commit("--items", tmp_path / "titles.csv")

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, BROWSERS)), None)
        page = playwright.chromium.launch(executable_path=path, args=QUIET).new_page()
        fetched = []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(service.url)
        page.get_by_label("API key").fill("secret")
        page.get_by_label("API key").blur()
        page.get_by_label("Find items").fill("alder tent")
        expect(page.locator("#found li")).to_have_text([f"Alder tent {markup}"])
        page.locator("#found button").click()
        expect(page.locator("#session li")).to_have_count(1)
        expect(page.locator("#next")).to_have_attribute("aria-busy", "false")
        expect(page.locator("#next .title")).to_contain_text([markup] * 8)

        citation = page.locator(".citation").first
        citation.click()
        expect(page.locator("dialog mark")).to_have_text(citation.inner_text())
        expect(page.locator("#review-text")).to_contain_text(markup)
        assert (page.locator("img, b").count(), page.title()) == (0, "prag-ray")

        page.goto(f"{service.url}/docs")
        expect(page.get_by_text("/v1/recommend")).to_be_visible()
        assert all(url.startswith((service.url, "data:")) for url in fetched)
