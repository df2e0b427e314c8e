"""Starts Ray's workers by forking one process that has imported the libraries already.

The tests start over a hundred workers, and each would spend up to ten seconds on imports.
`warm.py SOCKET` is that process. `warm.py SOCKET SCRIPT …` stands in for `python SCRIPT …`.
"""

import gc
import importlib
import json
import os
import runpy
import socket
import socketserver
import sys
import threading

LIBRARIES = (
    "ray.data",
    "ray.serve",
    "ray.train.torch",
    "torch._dynamo",
    "sentence_transformers",
    "peft",
    "ctranslate2",
    "lightgbm",
    "numba",
)


class Worker(socketserver.StreamRequestHandler):
    def handle(self):
        sys.argv, environment = json.loads(self.rfile.readline())
        os.environ.update(environment)
        runpy.run_path(sys.argv[0], run_name="__main__")


class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children = request_queue_size = 128


def serve(address):
    """Until standard input closes. Workers that ask during the imports wait for them."""
    server = Server(address, Worker)
    print("listening", flush=True)
    for library in LIBRARIES:
        importlib.import_module(library)
    gc.freeze()
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
    server.serve_forever()


def run(address, *arguments):
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        server.sendall(json.dumps([arguments, dict(os.environ)]).encode() + b"\n")
        server.recv(1)  # until the worker ends


if __name__ == "__main__":
    (run if len(sys.argv) > 2 else serve)(*sys.argv[1:])
