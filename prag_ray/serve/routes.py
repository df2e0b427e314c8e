"""The routes."""

import asyncio
from collections.abc import Callable
from copy import deepcopy
from importlib.metadata import version as installed
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Response
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic_core import to_json
from ray.serve.handle import DeploymentHandle

from prag_ray.evidence.citation import Polarity
from prag_ray.serve import schemas
from prag_ray.serve.door import DRAINING, answer_at, shedding
from prag_ray.serve.following import Origin
from prag_ray.serve.guard import Guard, shape_errors
from prag_ray.serve.loopback import stay_on_loopback
from prag_ray.serve.recommending import Json, Recommending
from prag_ray.serve.shop import add_page
from prag_ray.serve.stock import Stock

_ERRORS: dict[int | str, Any] = {kind: {"model": schemas.Error} for kind in (422, "4XX", "5XX")}

Limit = Annotated[int, Query(ge=1, le=schemas.MAX_K)]
Names = Annotated[list[schemas.Id], Query(default_factory=list, max_length=schemas.MAX_CONDITIONS)]


class Ingress(Recommending):
    """The recommender with its routes, as Serve deploys it."""

    def __init__(
        self,
        origin: Origin,
        key: str | None,
        door: str | None,
        explainer: DeploymentHandle,
        *_: Any,
    ) -> None:
        stay_on_loopback()
        super().__init__(origin, key, explainer)
        self._app = routes(self)
        if door:
            app = shedding(self._app, self.traffic) if self.replicas > 1 else self._app
            self._answering = asyncio.create_task(answer_at(door, app, self.traffic))

    def __serve_build_asgi_app__(self) -> FastAPI:
        return self._app

    async def drain(self) -> None:
        await self.traffic.drain(DRAINING)


def routes(service: Recommending) -> FastAPI:
    app = FastAPIOffline(title="prag-ray", version=installed("prag-ray"), redoc_url=None)
    app.add_middleware(Guard, service.key, service.meters, service.traffic)
    shape_errors(app)
    app.include_router(_api(service))
    add_page(app)

    @app.get("/healthz", response_model=schemas.Health, responses={503: _ERRORS[422]})
    async def health() -> Any:
        """200 once the models are warm."""
        if not (state := (await service.health())[0]):
            raise HTTPException(503, "A deployment is starting.")
        return state

    @app.get("/metrics", include_in_schema=False)
    async def metrics() -> Response:
        meters, held = service.meters, service.traffic.open
        meters.model.info({"version": service.latest[0]})
        meters.waiting.labels("recommender").set(held.total() - held[None])
        meters.waiting.labels("explainer").set(service.backend.waiting)
        return Response(generate_latest(meters.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    plain = app.openapi
    app.openapi = lambda: _with_examples(plain(), service.latest[1].example)  # type: ignore[method-assign]
    return app


def _json(answer: Json) -> Response:
    """In a third of the time that FastAPI's own takes."""
    return Response(to_json(answer, inf_nan_mode="null"), media_type="application/json")


def _with_examples(schema: Json, item: str) -> Json:
    """They name a real product, so that "Try it out" gets a real answer."""
    schema = deepcopy(schema)
    for route, body in {
        "recommend": {"session": [item], "k": 3, "explain": True},
        "related": {"items": [item], "kind": "similar", "k": 3},
        "explain": {"pairs": [{"item": item, "polarity": "positive"}]},
        "summary": {"items": [item]},
    }.items():
        content = schema["paths"][f"/v1/{route}"]["post"]["requestBody"]["content"]
        content["application/json"]["example"] = body
    return schema


def _api(service: Recommending) -> APIRouter:
    """`Guard` checks the key. The dependency only tells OpenAPI of it."""
    keyed = [Depends(HTTPBearer(auto_error=False))] if service.key else []
    api = APIRouter(prefix="/v1", dependencies=keyed, responses=_ERRORS)

    def looked_up(work: Callable[[Stock], Json]) -> Response:
        version, found = service.follower.use(lambda stock: work(stock) if stock else {})
        return _json(found | {"version": version})

    @api.post("/recommend", response_model=schemas.Recommendations)
    async def recommend(body: schemas.RecommendBody) -> Response:
        """The next items for a session, a basket or a customer, and why if asked."""
        return _json(await service.recommend(body))

    @api.post("/related", response_model=schemas.Recommendations)
    async def related(body: schemas.RelatedBody) -> Response:
        """Alternatives to a product or a basket, or what is bought with it."""
        return _json(await service.recommend(body))

    @api.post("/explain", response_model=schemas.Explanations)
    async def explain(body: schemas.ExplainBody) -> Response:
        """An explanation for each pair, in order."""
        return _json(await service.explain(body))

    @api.post("/summary", response_model=schemas.Summaries)
    def summary(body: schemas.SummaryBody) -> Response:
        """Each item's pros and cons, with how many reviewers praise and fault each topic."""
        return looked_up(lambda stock: stock.reviews.summarize(body.items, body.language))

    @api.get("/mentions", response_model=schemas.Mentions)
    def mentions(
        item: schemas.Id,
        topic: schemas.Id,
        polarity: Polarity,
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Limit = 20,
    ) -> Response:
        """The words behind one count of a summary, unscreened: a mention for each reviewer."""
        page = slice(offset, offset + limit)
        return looked_up(lambda stock: stock.reviews.mentions(item, topic, polarity, page))

    @api.get("/items", response_model=schemas.Items)
    def items(
        where: Names,
        fields: Names,
        q: Annotated[str, Query(max_length=200)] = "",
        limit: Limit = 20,
    ) -> Response:
        """Items whose title, id, category or brand holds every word, or its stem."""
        return looked_up(lambda stock: stock.search.find(q, limit, where, fields))

    @api.get("/catalogue", response_model=schemas.Catalogue)
    def catalogue() -> Response:
        """What a page can offer as filters."""
        return looked_up(lambda stock: stock.search.catalogue)

    @api.get("/reviews/{id:path}", response_model=schemas.Review)
    def review(id: str) -> Response:
        """The text that a citation's offsets count in."""

        def read(stock: Stock) -> Json:
            if not (found := stock.library.review(id) if stock.library else None):
                raise HTTPException(404, "No review that can be cited has this id.")
            return found | {"title": stock.title(found["item"])}

        return looked_up(read)

    return api
