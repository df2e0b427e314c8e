"""Lets the replicas on this machine take connections themselves, with no proxy in between.

`prag serve` holds the port, and lends it to each replica over a line that stays open while both
live. So connections wait, and are not refused, while a replica starts again. Serve's HAProxy would
save the same hop, but listens on every address.
"""

import asyncio
import itertools
import socket
import socketserver
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

import uvicorn
from starlette.applications import Starlette
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from prag_ray.serve.guard import AGAIN, Traffic, error
from prag_ray.serve.schemas import MAX_DEADLINE_MS
from prag_ray.serve.shop import add_page

DRAINING = MAX_DEADLINE_MS / 1000
SHED = 16  # a crowded replica closes the connection after one in so many answers


class Door:
    """Until the first replica, and after `patience` seconds with none, it answers 503 itself."""

    def __init__(self, listener: socket.socket, folder: Path, patience: float) -> None:
        self.path, self._listener, self._patience = str(folder / "door"), listener, patience
        self._lines, self._changed = set[socket.socket](), threading.Condition()
        self._stand_in: tuple[uvicorn.Server, threading.Thread] | None = None
        self._closed = False
        self._lender = socketserver.ThreadingUnixStreamServer(self.path, self._lend)  # type: ignore[arg-type]
        self._lender.daemon_threads = True

    def __enter__(self) -> Self:
        self._stand("The service is starting. Try again.")
        threading.Thread(target=self._lender.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.drain()
        self._lender.shutdown()
        self._lender.server_close()

    def drain(self) -> None:
        """Returns once every replica has finished its requests."""
        with self._changed:
            self._closed = True
            self._step_down()
            self._listener.close()
            for line in self._lines:
                with suppress(OSError):
                    line.shutdown(socket.SHUT_WR)
            self._changed.wait_for(lambda: not self._lines, DRAINING + 10)

    def _lend(self, line: socket.socket, *_: object) -> None:
        with self._changed:
            if self._closed:
                return
            self._step_down()
            self._lines.add(line)
            with suppress(OSError):
                socket.send_fds(line, [b"!"], [self._listener.fileno()])
            self._changed.notify_all()
        with suppress(OSError):
            line.recv(1)
        with self._changed:
            self._lines.remove(line)
            self._changed.notify_all()
            if not self._changed.wait_for(lambda: self._lines or self._closed, self._patience):
                self._stand("The recommender is not answering.")

    def _stand(self, message: str) -> None:
        self._step_down()
        add_page(app := Starlette())
        app.mount("", error(503, message, AGAIN))
        server = _server(app)
        thread = threading.Thread(target=server.run, args=([self._listener.dup()],), daemon=True)
        self._stand_in = server, thread
        thread.start()

    def _step_down(self) -> None:
        if self._stand_in:
            (server, thread), self._stand_in = self._stand_in, None
            while thread.is_alive() and not server.started:  # or it would not close its socket
                time.sleep(0.01)
            server.should_exit = True
            thread.join()


async def answer_at(door: str, app: ASGIApp, traffic: Traffic) -> None:
    """In a replica, until the door is closed."""
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(door)
        if not (lent := (await asyncio.to_thread(socket.recv_fds, line, 1, 1))[1]):
            return
        server = _server(app)
        serving = asyncio.create_task(server.serve([socket.socket(fileno=lent[0])]))
        line.setblocking(False)
        await asyncio.get_running_loop().sock_recv(line, 1)
        await traffic.drain(DRAINING)
        server.should_exit = True
        await serving


def shedding(app: ASGIApp, traffic: Traffic) -> ASGIApp:
    """One replica can take all of a client's pool of connections, and leave the others idle.

    So a crowded one sends some back to the door, where the least busy is the first to take them.
    """
    crowded = itertools.count(1)

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        async def closing(message: Message) -> None:
            starts = message["type"] == "http.response.start"
            if starts and traffic.open.total() > 1 and not next(crowded) % SHED:
                message = {**message, "headers": [*message["headers"], (b"connection", b"close")]}
            await send(message)

        await app(scope, receive, closing)

    return answer


def _server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        interface="asgi3",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_keep_alive=90,  # longer than a load balancer's usual minute
        timeout_graceful_shutdown=1,
    )
    return uvicorn.Server(config)
