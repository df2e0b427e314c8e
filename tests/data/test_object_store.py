"""Locations in an object store. The S3 server is a small one that counts requests and refuses."""

import pickle
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from prag_ray.data.storage.location import Location

CONTENT = bytes(range(256)) * 2**17  # 32 MiB


class OneObject(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.answer(200, len(CONTENT))

    def do_GET(self):
        self.server.reads += 1
        if self.server.reads <= self.server.refusals:
            status, body = 503, b"<Error><Code>SlowDown</Code></Error>"
        else:
            first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
            status, body = 206, CONTENT[first : last + 1]
        self.answer(status, len(body))
        self.wfile.write(body)

    def answer(self, status, size):
        self.send_response(status)
        self.send_header("Content-Length", size)
        self.end_headers()


@pytest.fixture
def store(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), OneObject) as server:
        server.reads = server.refusals = 0
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_file_is_read_and_copied_in_large_requests(store, tmp_path):
    file = Location.of("s3://shop/file")
    assert (file.read_bytes() == CONTENT, store.reads) == (True, 4)
    file.copy_to(Location.of(tmp_path / "copy"))
    assert ((tmp_path / "copy").read_bytes() == CONTENT, store.reads) == (True, 8)


@pytest.mark.parametrize("pickled", [0, 2])
def test_a_busy_store_is_asked_again_on_the_driver_and_in_an_actor(store, pickled):
    file, store.refusals = Location.of("s3://shop/file"), 4
    for _ in range(pickled):
        file = pickle.loads(pickle.dumps(file))
    assert file.read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("root", "query", "shown"),
    [
        ("s3://shop", "", "s3://shop"),
        ("s3://shop/a%20b", "?region=eu-west-1", "s3://shop/a b"),
        ("s3://key:secret@shop/ws", "", "s3://shop/ws"),
        ("gs://anonymous@shop/ws", "", None),
        ("abfs://shop@account.dfs.core.windows.net", "", None),
        ("abfs://shop@account.dfs.core.windows.net/shop", "", None),
        ("abfss://account.blob.core.windows.net/shop/ws", "", None),
        ("abfs://account@127.0.0.1:10000/shop/ws", "?enable_tls=false", None),
    ],
)
def test_a_uri_keeps_its_account_and_a_message_shows_no_password(store, root, query, shown):
    file = Location.of(f"{root}/{query}") / "stages" / "50% off"
    assert file.uri == f"{root}/stages/50%25%20off{query}"
    assert str(file.parent.parent) == (shown or root)
    assert "secret" not in repr(file)
    again = Location.of(pickle.loads(pickle.dumps(file)).uri)
    assert (again.path, again.fs.equals(file.fs)) == (file.path, True)


def test_two_accounts_hold_two_places():
    one, other = (Location.of(f"abfs://shop@{name}.dfs.core.windows.net/ws") for name in "ab")
    assert one.is_same(one) and not one.is_same(other)
