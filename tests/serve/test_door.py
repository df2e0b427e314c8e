import asyncio
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.responses import JSONResponse

from prag_ray.serve.door import SHED, Door, answer_at, shedding
from prag_ray.serve.guard import Guard, Traffic
from prag_ray.serve.meters import Meters


def test_it_answers_while_no_replica_does_and_waits_for_their_last_requests(until):
    listener = socket.create_server(("127.0.0.1", 0))
    address, traffic, go_on = listener.getsockname(), Traffic(4), threading.Event()

    def ask(path="/v1/items"):
        (client := HTTPConnection(*address, timeout=60)).request("GET", path)
        with client.getresponse() as answer:
            return answer.status, json.load(answer)

    async def app(scope, receive, send):
        await asyncio.to_thread(go_on.wait)
        await JSONResponse("done")(scope, receive, send)

    with (
        TemporaryDirectory() as folder,
        ThreadPoolExecutor() as pool,
        Door(listener, Path(folder), patience=0.2) as door,
    ):
        assert ask()[1]["error"] == {
            "status": 503,
            "message": "The service is starting. Try again.",
        }
        with socket.socket(socket.AF_UNIX) as dying:
            dying.connect(door.path)
            socket.close(socket.recv_fds(dying, 1, 1)[1][0])
        assert ask()[1]["error"]["message"] == "The recommender is not answering."

        guarded = Guard(app, None, Meters(), traffic)
        pool.submit(asyncio.run, answer_at(door.path, guarded, traffic))
        until(lambda: door._lines)
        slow = pool.submit(ask)
        until(traffic.open.total)
        drained = pool.submit(door.drain)
        until(lambda: traffic.stopping)
        assert (ask()[1]["error"]["message"], drained.done()) == ("The service is stopping.", False)
        go_on.set()
        assert (slow.result(), drained.result()) == ((200, "done"), None)


def test_only_a_crowded_replica_sends_connections_back(until):
    listener, traffic = socket.create_server(("127.0.0.1", 0)), Traffic(4)
    client = HTTPConnection(*listener.getsockname(), timeout=60)

    def closed():
        client.request("GET", "/v1/items")
        with client.getresponse() as answer:
            assert json.load(answer) == "done"
            return answer.will_close

    app = shedding(Guard(JSONResponse("done"), None, Meters(), traffic), traffic)
    with (
        TemporaryDirectory() as folder,
        ThreadPoolExecutor() as pool,
        Door(listener, Path(folder), patience=0.2) as door,
    ):
        pool.submit(asyncio.run, answer_at(door.path, app, traffic))
        until(lambda: door._lines)
        alone = sum(closed() for _ in range(2 * SHED))
        traffic.open["/v1/recommend"] += 1
        crowded = sum(closed() for _ in range(2 * SHED))
        traffic.open["/v1/recommend"] -= 1
        client.close()
    assert (alone, crowded) == (0, 2)
