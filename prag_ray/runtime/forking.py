"""Starts the workers of a Ray on this machine by forking one process that has done the imports.

A run starts a dozen of Ray's processes, and each would spend seconds on importing torch and Ray.
As a script, this file is that process, and also the stand-in for `python` that asks it for a fork.
It imports nothing but the standard library, so that the stand-in starts at once.
"""

import gc
import importlib
import json
import os
import runpy
import shlex
import socket
import socketserver
import struct
import subprocess
import sys
import threading
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

#: There must be no threads to fork. And glibc would hand each batch's buffers back to the system,
#: only to fault them in again for the next.
_START = {
    "OMP_NUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
}
_GPU_DEVICES = ("nvidiactl", "kfd", "dxg")
#: What the workers of a module import only when they come to need it.
_LATER = {
    "prag_ray.stages.points": ("sklearn.linear_model", "sklearn.feature_extraction.text"),
    "prag_ray.sessions.ranker": ("lightgbm",),
    "prag_ray.learn.loop": ("torch._dynamo",),
    "prag_ray.wording.wordings": (
        "transformers.modeling_layers",
        "transformers.modeling_utils",
        "transformers.generation.utils",
        "transformers.models.auto.tokenization_auto",
    ),
}


class Forker:
    """The process lives until `close`, or until this one ends. Workers wait for its imports."""

    def __init__(self, modules: Sequence[str], variables: Mapping[str, str] = {}) -> None:
        name = f"prag-ray-{uuid.uuid4().hex}"
        #: For `py_executable` in a runtime environment.
        self.python = shlex.join([sys.executable, "-I", "-S", __file__, "ask", name])
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(f"\0{name}")
            listener.listen(128)
            task = json.dumps([listener.fileno(), sys.path, modules])
            self._process = subprocess.Popen(
                [sys.executable, "-P", __file__, "serve", task],
                env=os.environ | _START | dict(variables),
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


_waiting: list[Forker] = []
_in_use: list[Forker] = []


def prepare(stage: str) -> None:
    """Begins the imports for that module of `stages`, while this process does its own."""
    preload([f"prag_ray.stages.{stage}"])


def preload(modules: Sequence[str], variables: Mapping[str, str] = {}) -> None:
    """For the workers of the next Ray. `variables` are those that the modules read on import.

    Only for a Ray that we start, and only where a fork is safe: on Linux, without a GPU.
    """
    running = "ray" in sys.modules and sys.modules["ray"].is_initialized()
    joining = os.environ.get("RAY_ADDRESS") or os.environ.get("RAY_JOB_CONFIG_JSON_ENV_VAR")
    safe = sys.platform == "linux" and not any(Path("/dev", n).exists() for n in _GPU_DEVICES)
    if safe and not (running or joining or _waiting):
        while _in_use:  # its Ray has been shut down
            _in_use.pop().close()
        _waiting.append(Forker(modules, variables))


def claim() -> dict[str, str]:
    """What to add to the runtime environment of a Ray that is about to start."""
    if not _waiting:
        return {}
    _in_use.append(_waiting.pop())
    return {"py_executable": _in_use[-1].python}


def dismiss() -> None:
    """Ends the process, if no Ray has come to need it."""
    while _waiting:
        _waiting.pop().close()


class _Worker(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        sys.argv, environment, folder = json.loads(self.rfile.readline())
        os.setsid()  # Ray ends a worker with its whole group
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        _end_with(self.connection.fileno())
        runpy.run_path(sys.argv[0], run_name="__main__")


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children = 4096

    def verify_request(self, request: socket.socket, _: object) -> bool:  # type: ignore[override]
        """A socket without a file has no permissions, so the asker's user is checked."""
        peer = request.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
        return struct.unpack("3i", peer)[1] == os.getuid()


def _end_with(descriptor: int) -> None:
    def watch() -> None:
        try:
            os.read(descriptor, 1)
        finally:
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def _serve(task: str) -> None:
    listener, sys.path[:], modules = json.loads(task)
    server = _Server("", _Worker, bind_and_activate=False)
    server.socket = socket.socket(fileno=listener)
    os.register_at_fork(after_in_child=server.socket.close)
    _end_with(sys.stdin.fileno())
    gc.disable()
    for module in modules:
        importlib.import_module(module)
    for module in [name for user in _LATER if user in sys.modules for name in _LATER[user]]:
        importlib.import_module(module)
    gc.freeze()
    gc.enable()
    server.serve_forever()


def _ask(name: str, *arguments: str) -> None:
    """Stays until the worker ends, as Ray takes this process for it."""
    with socket.socket(socket.AF_UNIX) as server:
        if server.connect_ex(f"\0{name}"):  # it has died, so this worker starts the slow way
            os.execv(sys.executable, [sys.executable, *arguments])
        server.sendall(json.dumps([arguments, dict(os.environ), str(Path.cwd())]).encode() + b"\n")
        server.recv(1)


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        _serve(sys.argv[2])
    else:
        _ask(*sys.argv[2:])
