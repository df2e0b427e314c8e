"""Starts or joins Ray."""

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

from prag_ray.errors import UserError, cause
from prag_ray.runtime import forking
from prag_ray.runtime.environment import ONE_LOOP, PROXY_HOOK, REAL_HOME, shared

#: A Ray that we start for stages keeps its idle workers, whose models the next stage needs. It
#: starts none that no stage would use, and gathers no figures for the dashboard that it lacks.
_FOR_STAGES = {
    "idle_worker_killing_time_threshold_ms": 600_000,
    "enable_worker_prestart": False,
    "prestart_worker_first_driver": False,
    "enable_metrics_collection": False,
    "task_events_report_interval_ms": 0,
}
#: A forked worker waits for the imports.
_PATIENT: dict[str, object] = {"worker_register_timeout_seconds": 300}
_QUIETLY = {"log_to_driver": False, "configure_logging": False}


def connect(serving: bool = False) -> None:
    """Joins the cluster at `RAY_ADDRESS`, or starts Ray here."""
    if not ray.is_initialized():
        variables = shared() | (PROXY_HOOK | ONE_LOOP if serving else {})
        with warnings.catch_warnings(action="ignore"):
            if address := os.environ.get("RAY_ADDRESS"):
                _join(address, variables)
            else:
                _start(variables, _PATIENT | ({} if serving else _FOR_STAGES))
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False


def _join(address: str, variables: dict[str, str]) -> None:
    os.environ["RAY_OVERRIDE_JOB_RUNTIME_ENV"] = "1"  # a job may set the same ones
    try:
        ray.init(address, runtime_env={"env_vars": variables}, **_QUIETLY)
    except Exception as error:
        raise UserError(
            f"RAY_ADDRESS={address}: cannot join that cluster ({cause(error)}). "
            "Correct the address, or unset it to run here."
        ) from None


def _start(variables: dict[str, str], system: dict[str, object]) -> None:
    runtime_env = {"env_vars": variables | {"HOME": str(Path.home())}, **forking.claim()}
    options = {"include_dashboard": False, "runtime_env": runtime_env, "_system_config": system}
    try:
        with REAL_HOME, private_home():
            ray.init("local", **options, **_QUIETLY)
    except Exception as error:  # Ray raises a dozen kinds, assertions among them
        raise UserError(
            f"Ray could not start on this machine ({cause(error)}). Check the free memory, "
            "the RAY_* variables, and that RAY_TMPDIR is a short path."
        ) from None


@contextmanager
def connected(log: Path) -> Iterator[None]:
    """For `Run.hold`."""
    with logging_to(log):
        connect()
        yield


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


@contextmanager
def logging_to(log: Path) -> Iterator[None]:
    """Sends Ray's messages to a file: those of its loggers, and those its C++ writes to stderr."""
    with ExitStack() as undo:
        file = undo.enter_context(log.open("a", encoding="utf-8"))
        handler = logging.StreamHandler(file)
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        # `ray.init` clears the handlers of "ray" before it starts anything.
        for name in ("ray", "ray._private", "ray.data", "ray.train", "ray.tune"):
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
