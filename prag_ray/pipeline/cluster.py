"""Starts or joins Ray, and sizes pools of actors and workers to it."""

import atexit
import logging
import os
import secrets
import shutil
import site
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from pathlib import Path

import ray
import ray.data
import ray.train

from prag_ray.errors import UserError
from prag_ray.pipeline.environment import SHARED
from prag_ray.pipeline.settings import ComputeConfig

MAX_THREADS = 8  # more do not speed up models of this size
LOCAL_ACTORS = 4  # each holds its own models, so a laptop's other cores go to threads


def connect() -> None:
    """Joins the cluster at `RAY_ADDRESS`, or starts Ray here."""
    if not ray.is_initialized():
        variables = {name: os.environ[name] for name in SHARED}
        options = {"log_to_driver": False, "configure_logging": False}
        with warnings.catch_warnings(action="ignore"):
            if address := os.environ.get("RAY_ADDRESS"):
                try:
                    ray.init(address, runtime_env={"env_vars": variables}, **options)
                except (ConnectionError, ValueError) as error:
                    raise UserError(
                        f"RAY_ADDRESS={address}: cannot join that cluster ({error}). "
                        "Correct the address, or unset it to run here."
                    ) from None
            else:
                variables["HOME"] = str(Path.home())
                with private_home():
                    runtime_env = {"env_vars": variables}
                    ray.init("local", include_dashboard=False, runtime_env=runtime_env, **options)
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False


@contextmanager
def private_home() -> Iterator[None]:
    """A HOME in which a Ray head starts without asking cloud metadata addresses where it is.

    Only the file `~/ray_bootstrap_config.yaml` stops it asking, and the user's HOME is not ours
    to write in. Workers get the real one back through their runtime environment.
    """
    home, real = Path(tempfile.mkdtemp(prefix="prag-ray-")), str(Path.home())
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    os.environ.setdefault("PYTHONUSERBASE", site.getuserbase())
    os.environ["HOME"] = str(home)
    try:
        yield
    finally:
        os.environ["HOME"] = real


def actor_pool(compute: ComputeConfig, tasks: int, gpu: bool) -> tuple[int, int]:
    """How many actors share `tasks`, and the CPUs of each."""
    nodes = _cpus()
    if gpu:
        wanted = max(1, int(ray.cluster_resources().get("GPU", 0)))
    else:
        wanted = min(sum(nodes), LOCAL_ACTORS) if len(nodes) == 1 else sum(nodes)
    actors = max(1, min(compute.actors or wanted, tasks))
    return actors, threads_each(actors, gpu, "compute.actors")


def threads_each(processes: int, gpu: bool, setting: str) -> int:
    """The CPUs for each of `processes`. Refuses more than this machine's own Ray can ever give."""
    nodes = _cpus()
    if not os.environ.get("RAY_ADDRESS"):  # a cluster may still grow
        kind = "GPU" if gpu else "CPU"
        if processes > (have := int(ray.cluster_resources().get(kind, 0))):
            mend = f"Lower {setting}" if have else "Use --set compute.device=cpu"
            raise UserError(
                f"{setting}: {processes} × 1 {kind} wanted, but Ray has {have}. {mend}."
            )
    fitting = (t for t in range(MAX_THREADS, 0, -1) if sum(n // t for n in nodes) >= processes)
    return next(fitting, 1)


def require_gpus(wanted: float, setting: str) -> None:
    if wanted and not os.environ.get("RAY_ADDRESS") and not ray.cluster_resources().get("GPU"):
        raise UserError(f"{setting}: Ray has no GPU here. Use --set {setting}=0.")


def _cpus() -> list[int]:
    return [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]


@contextmanager
def logging_to(log: Path) -> Iterator[None]:
    """Sends Ray's messages to a file: those of its loggers, and those its C++ writes to stderr."""
    with ExitStack() as undo:
        file = undo.enter_context(log.open("a", encoding="utf-8"))
        handler = logging.StreamHandler(file)
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        for name in ("ray", "ray.data", "ray.train", "ray.tune"):
            logger = logging.getLogger(name)
            for attribute, value in (("handlers", [handler]), ("propagate", False)):
                undo.callback(setattr, logger, attribute, getattr(logger, attribute))
                setattr(logger, attribute, value)
        terminal = undo.enter_context(os.fdopen(os.dup(2), "w", buffering=1, errors="replace"))
        undo.callback(os.dup2, terminal.fileno(), 2)
        os.dup2(file.fileno(), 2)
        if sys.stderr is sys.__stderr__:
            undo.enter_context(redirect_stderr(terminal))
        yield
