"""Binds the deployments. A Serve config file names `prag_ray.serve.app:build`."""

import os
from typing import Any

from pydantic import BaseModel, ConfigDict
from ray import serve

from prag_ray.errors import UserError
from prag_ray.runtime.environment import shared
from prag_ray.serve.explaining import Explaining
from prag_ray.serve.following import Origin
from prag_ray.serve.routes import Ingress

_COMMON: dict[str, Any] = {
    "logging_config": {"enable_access_log": False},
    "graceful_shutdown_wait_loop_s": 0.1,
    "health_check_period_s": 2,
    "max_constructor_retry_count": 2,
    "max_surge_percent": 100,
}
#: So many that `Guard` is the one to refuse a request, and Ray's router never holds any back.
_UNBOUNDED = 100_000


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: str
    settings: dict[str, Any] = {}
    reserve_cpus: bool = False


class Unused:
    """Serve refuses a config file that names a deployment which the application lacks."""


def build(arguments: Arguments) -> serve.Application:
    """A config file binds any address by default, so here the key is required."""
    if not (key := api_key()):
        raise UserError("PRAG_API_KEY is not set. Set it on the head node, to a long secret.")
    origin = Origin.of(arguments.model, None, arguments.settings)
    gateway = serve.deployment(
        Unused,
        name="gateway",
        autoscaling_config={"min_replicas": 0, "max_replicas": 1},
        ray_actor_options={"num_cpus": 0},
    )
    return application(origin, key, None, arguments.reserve_cpus, gateway.bind())


def api_key() -> str | None:
    return os.environ.get("PRAG_API_KEY", "").strip() or None


def application(
    origin: Origin, key: str | None, door: str | None, reserve_cpus: bool = False, *unused: Any
) -> serve.Application:
    """Both deployments exist for any model, as a later commit may bring what it lacks.

    Replicas that reserve no CPU fit any machine, but never make a cluster grow.
    """
    config = origin.latest().settings.serve

    def deployment(name: str, body: type, replicas: int, threads: int = 1, gpus: float = 0) -> Any:
        variables, cpus = shared() | {"OMP_NUM_THREADS": "1"}, threads if reserve_cpus else 0
        actor = {"num_cpus": cpus, "num_gpus": gpus, "runtime_env": {"env_vars": variables}}
        options = _COMMON | {"max_ongoing_requests": _UNBOUNDED, "ray_actor_options": actor}
        return serve.deployment(body, name=name, num_replicas=replicas, **options)

    explainer = deployment("explainer", Explaining, config.explainers, config.threads, config.gpus)
    recommender = deployment("recommender", serve.ingress()(Ingress), config.recommenders)
    return recommender.bind(origin, key, door, explainer.bind(origin), *unused)
