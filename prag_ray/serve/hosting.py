"""`prag serve`: starts the application, reports on it, and stops it on a signal."""

import ipaddress
import os
import re
import signal
import socket
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from prag_ray.errors import UserError
from prag_ray.serve.following import Origin

NAME = "prag"


def host_until_stopped(origin: Origin, host: str, port: int) -> None:
    from ray import serve
    from ray.exceptions import RayError

    from prag_ray.pipeline import cluster
    from prag_ray.serve.app import api_key, application

    key, local = api_key(), not os.environ.get("RAY_ADDRESS")
    _check_address(host, port, key, local)
    app = application(origin, key)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as scratch, suppress(KeyboardInterrupt):
        _say("starting")
        with cluster.logging_to(Path(scratch, "ray.log")):
            cluster.connect()
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # Ray has set its own
            cluster.require_gpus(origin.latest().settings.serve.gpus, "serve.gpus")
            gateway = None
            try:
                serve.start(
                    http_options={"host": host, "port": port},
                    logging_config={"enable_access_log": False},
                )
                _check_proxy(host, port)
                try:
                    gateway = serve.run(app, name=NAME)
                except RuntimeError as error:
                    if mistakes := re.findall(r"UserError: (.*)", str(error)):
                        raise UserError(mistakes[-1]) from None
                    raise
                url, said = f"http://{f'[{host}]' if ':' in host else host}:{port}", ""
                while True:
                    with suppress(RayError):  # a replica is starting again
                        state, problems = gateway.health.remote().result()
                        text = f"version {state['version']} at {url}"
                        text += f"; cannot follow the model: {problems[0]}" if problems else ""
                        if text != said:
                            _say(said := text)
                    time.sleep(1)
            finally:
                if gateway:
                    with suppress(RayError, TimeoutError):
                        gateway.drain.remote().result(timeout_s=70)
                    serve.delete(NAME)
    _say("stopped")


def _say(text: str) -> None:
    print(f"{'serve':<10} {text}", file=sys.stderr, flush=True)


def _check_address(host: str, port: int, key: str | None, local: bool) -> None:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not key and not ipaddress.ip_address(address[0]).is_loopback:
            raise UserError(
                f"--host {host}: other machines could reach it. Set PRAG_API_KEY to a long secret."
            )
        if local:
            socket.create_server(address, family=family).close()
    except OSError as error:
        raise UserError(
            f"--host {host} --port {port}: {error.strerror}. Choose another address or port."
        ) from None


def _check_proxy(host: str, port: int) -> None:
    """A cluster on which Serve runs already keeps the address that it was started with."""
    from ray.serve.context import _get_global_client

    options = _get_global_client().http_config
    if (options.host, options.port) != (host, port):
        raise UserError(
            f"Serve listens on {options.host}:{options.port} on this cluster. "
            "Give that --host and --port."
        )
