"""One route that does no work: python benchmarks/empty_service.py serve|uvicorn --port PORT

With `serve` it is a single deployment behind Ray's proxy.
"""

import signal
import sys

import uvicorn
from fastapi import FastAPI, Request


def routes() -> FastAPI:
    app = FastAPI()

    @app.post("/v1/recommend")
    async def recommend(request: Request) -> None:
        await request.json()

    app.get("/healthz")(lambda: None)
    return app


class Empty:
    def __serve_build_asgi_app__(self) -> FastAPI:
        return routes()


def main(kind: str, _: str, port: str) -> None:
    if kind == "uvicorn":
        return uvicorn.run(routes(), port=int(port), log_level="error")
    from prag_ray.runtime import cluster

    cluster.connect(serving=True)
    from ray import serve

    quiet = {"logging_config": {"enable_access_log": False}}
    serve.start(http_options={"port": int(port)}, **quiet)
    options = {"max_ongoing_requests": 384, "ray_actor_options": {"num_cpus": 0}}
    serve.run(serve.deployment(serve.ingress()(Empty), **options, **quiet).bind())
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    return signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
