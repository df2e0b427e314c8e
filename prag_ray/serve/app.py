"""Binds the deployments. A Serve config file names `prag_ray.serve.app:build`."""

import os
from typing import Any

from pydantic import BaseModel, ConfigDict
from ray import serve
from ray.serve.config import BackpressureConfig

from prag_ray.errors import UserError
from prag_ray.runtime.environment import shared
from prag_ray.serve.explaining import Explaining
from prag_ray.serve.following import Origin
from prag_ray.serve.recommending import Recommending
from prag_ray.serve.routes import Ingress

#: Also for the empty application that the benchmark compares with.
COMMON: dict[str, Any] = {
    "logging_config": {"enable_access_log": False},
    "graceful_shutdown_wait_loop_s": 0.1,
    "health_check_period_s": 2,
    "max_constructor_retry_count": 2,
    "max_surge_percent": 100,
}
#: Places in the gateway beside its two queues, and requests that may wait for a place. There are
#: enough for the gateway to refuse before Ray's router does, which `proxy.Valve` then takes over.
SURPLUS, PROXY_QUEUE = 128, 32


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: str
    settings: dict[str, Any] = {}
    reserve_cpus: bool = False


def build(arguments: Arguments) -> serve.Application:
    """A config file binds any address by default, so here the key is required."""
    if not (key := api_key()):
        raise UserError("PRAG_API_KEY is not set. Set it on the head node, to a long secret.")
    origin = Origin.of(arguments.model, None, arguments.settings)
    return application(origin, key, arguments.reserve_cpus)


def api_key() -> str | None:
    return os.environ.get("PRAG_API_KEY", "").strip() or None


def application(origin: Origin, key: str | None, reserve_cpus: bool = False) -> serve.Application:
    """Both deployments exist for any model, as a later commit may bring what it lacks.

    Replicas that reserve no CPU fit any machine, but never make a cluster grow.
    """
    config = origin.latest().settings.serve

    def deployment(
        name: str, body: type, requests: int, threads: int = 1, gpus: float = 0, **options: Any
    ) -> Any:
        variables, cpus = shared() | {"OMP_NUM_THREADS": "1"}, threads if reserve_cpus else 0
        actor = {"num_cpus": cpus, "num_gpus": gpus, "runtime_env": {"env_vars": variables}}
        options |= COMMON | {"max_ongoing_requests": requests, "ray_actor_options": actor}
        return serve.deployment(body, name=name, **options)

    places = config.queue + 8  # so that a full queue still leaves room for `status`
    recommender = deployment("recommender", Recommending, places, num_replicas=config.recommenders)
    explainer = deployment(
        "explainer",
        Explaining,
        places,
        threads=config.threads,
        gpus=config.gpus,
        num_replicas=config.explainers,
    )
    gateway = deployment(
        "gateway",
        serve.ingress()(Ingress),
        2 * config.queue + SURPLUS,
        max_queued_requests=PROXY_QUEUE,
        backpressure_config=BackpressureConfig(status_code=429, retry_after_s=1),
    )
    return gateway.bind(origin, key, config.queue, recommender.bind(origin), explainer.bind(origin))
