"""The routes, and the page."""

from importlib.metadata import version as installed
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Response
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from prag_ray.serve import schemas
from prag_ray.serve.gateway import Gateway
from prag_ray.serve.guard import Guard, shape_errors

PAGE = Path(__file__).with_name("page")

_ERRORS: dict[int | str, Any] = {kind: {"model": schemas.Error} for kind in (422, "4XX", "5XX")}
_OWN_HOST_ONLY = {"Content-Security-Policy": "default-src 'self'; img-src data:"}


class Ingress(Gateway):
    """The gateway with its routes, as Serve deploys it."""

    def __serve_build_asgi_app__(self) -> FastAPI:
        return routes(self)


def routes(gateway: Gateway) -> FastAPI:
    app = FastAPIOffline(title="prag-ray", version=installed("prag-ray"), redoc_url=None)
    app.add_middleware(Guard, gateway.key, gateway.meters, gateway.traffic)
    shape_errors(app)
    app.include_router(_api(gateway))
    app.mount("/page", StaticFiles(directory=PAGE))

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return Response((PAGE / "index.html").read_bytes(), 200, _OWN_HOST_ONLY, "text/html")

    @app.get("/healthz", response_model=schemas.Health, responses={503: _ERRORS[422]})
    async def health() -> Any:
        """200 once the models are warm."""
        if not (state := (await gateway.health())[0]):
            raise HTTPException(503, "A deployment is starting.")
        return state

    @app.get("/metrics", include_in_schema=False)
    async def metrics() -> Response:
        meters = gateway.meters
        meters.model.info({"version": gateway.library.loaded.version})
        for backend in gateway.backends:
            meters.waiting.labels(backend.name).set(backend.waiting)
        return Response(generate_latest(meters.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return app


def _api(gateway: Gateway) -> APIRouter:
    """`Guard` checks the key. The dependency only tells OpenAPI of it."""
    keyed = [Depends(HTTPBearer(auto_error=False))] if gateway.key else []
    api = APIRouter(prefix="/v1", dependencies=keyed, responses=_ERRORS)

    @api.post("/recommend", response_model=schemas.Recommendations)
    async def recommend(body: schemas.RecommendBody) -> Response:
        """The next items for a session, a basket or a customer, and why if asked."""
        return JSONResponse(await gateway.recommend(body))

    @api.post("/related", response_model=schemas.Recommendations)
    async def related(body: schemas.RelatedBody) -> Response:
        """Alternatives to a product or a basket, or what is bought with it."""
        return JSONResponse(await gateway.related(body))

    @api.post("/explain", response_model=schemas.Explanations)
    async def explain(body: schemas.ExplainBody) -> Response:
        """An explanation for each pair, in order."""
        return JSONResponse(await gateway.explain(body))

    @api.post("/summary", response_model=schemas.Summaries)
    def summary(body: schemas.SummaryBody) -> Response:
        """Each item's pros and cons, with how many reviewers praise and fault each topic."""
        version, found = gateway.library.use(
            lambda library: library and library.summarize(body.items, body.language)
        )
        if not isinstance(found, dict):
            raise HTTPException(404, found)
        return JSONResponse(found | {"version": version})

    @api.get("/items", response_model=schemas.Items)
    def items(
        q: Annotated[str, Query(max_length=200)] = "",
        limit: Annotated[int, Query(ge=1, le=schemas.MAX_K)] = 20,
    ) -> Any:
        """Items whose title or id holds every word."""
        version, found = gateway.library.use(lambda library: library and library.search(q, limit))
        return {"items": found, "version": version}

    @api.get("/reviews/{id:path}", response_model=schemas.Review)
    def review(id: str) -> Any:
        """The text that a citation's offsets count in."""
        version, found = gateway.library.use(lambda library: library and library.review(id))
        if not found:
            raise HTTPException(404, "No review that can be cited has this id.")
        return found | {"version": version}

    return api
