import asyncio
from collections import Counter

from starlette.responses import Response

from prag_ray.serve import uploads
from prag_ray.serve.guard import Guard, Traffic
from prag_ray.serve.meters import Meters
from prag_ray.serve.proxy import Valve, middleware


def test_the_valve_learns_the_services_room_for_each_route_and_opens_again():
    seen, room = Counter(), 10

    async def service(scope, receive, send):
        seen["reached"] += 1
        if refused := seen["open"] >= room:
            await asyncio.sleep(0)
        else:
            seen["open"] += 1
            await asyncio.sleep(0.01)
            seen["open"] -= 1
        await Response(status_code=429 if refused else 200)(scope, receive, send)

    valve = Valve(service)

    def burst(size, path="/v1/recommend"):
        async def send(message):
            seen[message.get("status")] += 1

        async def ask():
            await asyncio.gather(
                *(valve({"type": "http", "path": path}, None, send) for _ in range(size))
            )

        seen.clear()
        asyncio.run(ask())
        return seen["reached"], seen[200], seen[429]

    assert burst(50) == (50, 10, 40)
    assert burst(50) == (11, 10, 40)
    assert burst(50, "/v1/explain") == (50, 10, 40)
    room = 100
    assert [burst(50) for _ in range(20)][-1] == (50, 50, 0)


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
