import asyncio

from starlette.responses import Response

from prag_ray.serve import uploads
from prag_ray.serve.guard import Guard, Traffic
from prag_ray.serve.meters import Meters
from prag_ray.serve.proxy import middleware


def test_without_the_proxy_a_stalled_upload_holds_no_place_and_times_out(monkeypatch):
    monkeypatch.setattr(uploads, "SECONDS", 0.05)
    guard, statuses = Guard(Response(), None, Meters(), Traffic(places=1)), []
    scope = {"type": "http", "path": "/v1/explain", "root_path": "", "headers": []}

    async def send(message):
        statuses.extend(filter(None, [message.get("status")]))

    async def whole():
        return {"type": "http.request", "body": b"{}"}

    async def ask():
        await asyncio.gather(*(guard(scope, r, send) for r in (asyncio.Event().wait, whole)))

    asyncio.run(ask())
    assert statuses == [200, 408]


def test_unfinished_uploads_hold_only_so_much_and_a_whole_one_passes(monkeypatch):
    monkeypatch.setattr(uploads, "SECONDS", 0.05)
    monkeypatch.setattr(uploads, "MAX_UNFINISHED", 25)

    def client(more):
        queue = asyncio.Queue()
        queue.put_nowait({"type": "http.request", "body": b"x" * 10, "more_body": more})
        return uploads.uploaded(queue.get)

    async def ask():
        return await asyncio.gather(*map(client, (True, True, True, False)))

    *statuses, whole = asyncio.run(ask())
    assert (statuses, callable(whole)) == ([408, 408, 429], True)


def test_a_client_that_hangs_up_while_uploading_never_reaches_the_service():
    reached = []

    async def service(scope, receive, send):
        reached.append((await receive())["body"])

    async def ask(last):
        app, queue = service, asyncio.Queue()
        for layer in reversed(middleware()):
            app = layer.cls(app)
        for message in ({"type": "http.request", "body": b"{", "more_body": True}, last):
            queue.put_nowait(message)
        await app({"type": "http", "path": "/v1/recommend"}, queue.get, asyncio.Queue().put)

    asyncio.run(ask({"type": "http.disconnect"}))
    asyncio.run(ask({"type": "http.request", "body": b"}"}))
    assert reached == [b"{}"]
