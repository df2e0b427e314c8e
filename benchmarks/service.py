"""Runs `prag serve` on a free loopback port, for the load benchmark and the tests."""

import http.client
import json
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

import psutil
from loopback import free_port


class Service:
    def __init__(
        self,
        arguments: Sequence[str],
        environment: Mapping[str, str],
        command: Sequence[str] = ("-m", "prag_ray", "serve"),
        folder: Path | None = None,
    ) -> None:
        self.port = free_port()
        self.url, self.headers = f"http://127.0.0.1:{self.port}", {}
        if key := environment.get("PRAG_API_KEY"):
            self.headers["Authorization"] = f"Bearer {key}"
        self.process = subprocess.Popen(
            [sys.executable, *command, *arguments, "--port", str(self.port)],
            env=environment,
            cwd=folder,
        )

    def __enter__(self) -> Self:
        return self.ready()

    def ready(self) -> Self:
        end = time.monotonic() + 300
        while self.process.poll() is None and time.monotonic() < end:
            with suppress(OSError, ValueError):
                if self.ask("/healthz")[0] == 200:
                    return self
            time.sleep(0.2)
        self.process.terminate()
        raise RuntimeError("The service did not start.")

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait(120)

    def replicas(self, deployment: str) -> list[psutil.Process]:
        """Of a service that has started its own Ray."""
        found = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                found += [process] * (f"prag:{deployment}" in " ".join(process.cmdline()[:1]))
        return found

    def ask(self, path: str, body: Any = None, **headers: str) -> tuple[int, Any]:
        """The status, and the answer's JSON or text. Bytes are sent as they are."""
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        headers = {"Content-Type": "application/json", **self.headers, **headers}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=90)) as connection:
            connection.request("GET" if body is None else "POST", path, content, headers)
            response = connection.getresponse()
            parse = json.loads if "json" in response.getheader("Content-Type", "") else bytes.decode
            return response.status, parse(response.read())
