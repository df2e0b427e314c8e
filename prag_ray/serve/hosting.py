"""`prag serve`: starts the application, reports on it, and stops it on a signal."""

import ipaddress
import os
import re
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from ray import serve
from ray.exceptions import RayError
from ray.serve.context import _get_global_client

from prag_ray.errors import UserError
from prag_ray.runtime import capacity, cluster, forking
from prag_ray.runtime.environment import ONE_LOOP, PROXY_HOOK
from prag_ray.serve.app import api_key, application
from prag_ray.serve.door import DRAINING, Door
from prag_ray.serve.following import Origin
from prag_ray.serve.recommending import PATIENCE

NAME = "prag"


def host_until_stopped(origin: Origin, host: str, port: int) -> None:
    key, joining = api_key(), bool(os.environ.get("RAY_ADDRESS"))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        scratch, door = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        if listener := _claim(host, port, key, local=not joining):
            door = Door(stack.enter_context(listener), scratch, PATIENCE)
        app = application(origin, key, door.path if door else None)
        stack.enter_context(cluster.logging_to(scratch / "ray.log"))
        stack.enter_context(door or nullcontext())
        _say("starting")
        release = origin.latest()
        heavy = ["prag_ray.workspace.explainer"] if "explainer" in release.models else []
        forking.preload(["prag_ray.serve.app", *heavy], PROXY_HOOK | ONE_LOOP)
        cluster.connect(serving=True)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Ray has set its own
        if (model := release.models.get("explainer")) and model.live and not model.record.home():
            _say(f"cannot read {model.live[-1]}, so decisions hold as they were at registration")
        if (settings := release.settings).serve.gpus:
            wanted, seconds = settings.serve, settings.compute.wait_seconds
            capacity.enough(wanted.explainers, wanted.gpus, "serve.explainers", seconds)
        with _deployed(app, host, port, door) as recommender:
            _report(recommender, f"http://{f'[{host}]' if ':' in host else host}:{port}")
    _say("stopped")


@contextmanager
def _deployed(app: Any, host: str, port: int, door: Door | None) -> Iterator[Any]:
    """Yields the recommender's handle. Without a door, requests come through Ray's proxy."""
    serve.start(
        proxy_location="Disabled" if door else None,
        http_options={"host": host, "port": port},
        logging_config={"enable_access_log": False},
    )
    _check_proxy(host, port)
    if NAME in serve.status().applications:
        raise UserError(f"The application '{NAME}' already runs on this cluster. Stop it first.")
    try:
        try:
            recommender = serve.run(app, name=NAME)
        except RuntimeError as error:
            if mistakes := re.findall(r"UserError: (.*)", str(error)):
                raise UserError(mistakes[-1]) from None
            raise
        try:
            yield recommender
        finally:
            if door:
                door.drain()
            else:
                with suppress(RayError, TimeoutError):
                    recommender.drain.remote().result(timeout_s=DRAINING + 10)
    finally:
        serve.delete(NAME)


def _report(recommender: Any, url: str) -> None:
    """Prints each change of version, for ever."""
    said = ""
    while True:
        with suppress(RayError):  # a replica is starting again
            state, problems = recommender.health.remote().result()
            text = f"version {state['version']} at {url}" if state else "a replica is starting"
            text += f"; cannot follow the model: {problems[0]}" if problems else ""
            if text != said:
                _say(said := text)
        time.sleep(1)


def _say(text: str) -> None:
    print(f"{'serve':<10} {text}", file=sys.stderr, flush=True)


def _claim(host: str, port: int, key: str | None, local: bool) -> socket.socket | None:
    """The port, if it is on this machine and the system can lend it to other processes."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not key and not ipaddress.ip_address(address[0]).is_loopback:
            raise UserError(
                f"--host {host}: other machines could reach it. Set PRAG_API_KEY to a long secret."
            )
        if local:
            listener = socket.create_server(address, family=family, backlog=2048)
            if hasattr(socket, "send_fds"):
                return listener
            listener.close()
        return None
    except OSError as error:
        raise UserError(
            f"--host {host} --port {port}: {error.strerror}. Choose another address or port."
        ) from None


def _check_proxy(host: str, port: int) -> None:
    """A cluster on which Serve runs already keeps the address that it was started with."""
    options = _get_global_client().http_config
    if (options.host, options.port) != (host, port):
        raise UserError(
            f"Serve listens on {options.host}:{options.port} on this cluster. "
            "Give that --host and --port."
        )
