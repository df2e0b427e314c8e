"""A Serve application with the service's hops and options, and no work."""

import signal
import sys

from fastapi import FastAPI, Request

from prag_ray.runtime import cluster


class Backend:
    async def __call__(self) -> None:
        pass


class Gateway:
    def __init__(self, recommender: object, explainer: object) -> None:
        self.handles = recommender, explainer

    def __serve_build_asgi_app__(self) -> FastAPI:
        app = FastAPI()

        @app.post("/v1/recommend")
        async def recommend(request: Request) -> None:
            for handle in self.handles[: 1 + (await request.json()).get("explain", False)]:
                await handle.remote()

        app.get("/healthz")(lambda: None)
        return app


def main(_: str, port: str) -> None:
    from ray import serve

    from prag_ray.serve.app import COMMON

    cluster.connect(serving=True)
    serve.start(http_options={"port": int(port)}, logging_config={"enable_access_log": False})
    options = COMMON | {"max_ongoing_requests": 384, "ray_actor_options": {"num_cpus": 0}}
    backends = (serve.deployment(Backend, name=name, **options).bind() for name in "ab")
    serve.run(serve.deployment(serve.ingress()(Gateway), **options).bind(*backends))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
