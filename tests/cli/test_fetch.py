import gzip
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

WHOLE = gzip.compress(b'{"asin": "a", "title": "Pot", "reviewText": "Holds heat."}\n' * 3)


class Publisher(BaseHTTPRequestHandler):
    """The category's name says how it misbehaves."""

    def do_GET(self):
        self.send_response(404 if "Absent" in self.path else 200)
        if "Unsized" not in self.path:
            self.send_header("Content-Length", str(len(WHOLE)))
        self.end_headers()
        body = b"<html>".ljust(len(WHOLE)) if "Page" in self.path else WHOLE
        self.wfile.write(body[:-9] if "Cut" in self.path else body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def publisher(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("PRAG_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.chdir(tmp_path)
        yield
        server.shutdown()


def test_what_is_fetched_can_be_ingested(prag, tmp_path):
    assert "amazon2018/Gift_Cards" in prag("fetch")[1]
    status, printed = prag("fetch", "amazon2018/Gift Cards")
    assert (status, printed.count("100%")) == (0, 2)
    assert (tmp_path / "data/amazon2018/Gift_Cards_5.json.gz").read_bytes() == WHOLE
    assert "100%" not in prag("fetch", "amazon2018/Gift_Cards")[1]
    status, printed = prag("ingest", *printed.partition("Try: prag run")[2].split())
    assert (status, "1, of which 1 have titles" in printed) == (0, True)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("amazon2014/Cut", "cut short"),
        ("amazon2014/UnsizedCut", "cut short"),
        ("amazon2023/Page", "not a gzip file"),
        ("amazon2023/Absent", "category's name"),
        ("amazon2023/../x", "name a category"),
        ("diginetica", "CIKM Cup"),
        ("other", "no such data set"),
    ],
)
def test_a_failed_download_leaves_no_file(prag, tmp_path, name, message):
    status, printed = prag("fetch", name)
    assert (status, message in printed) == (2, True)
    assert not [file for file in tmp_path.rglob("*") if file.is_file()]
