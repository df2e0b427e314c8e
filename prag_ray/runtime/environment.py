"""Environment variables that keep the libraries quiet and away from other hosts."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

#: For the driver and for every worker. A value that the user has set wins.
SHARED = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.5",  # a report waits until the last has been fetched
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_ARTIFACT_UPLOAD_DOWNLOAD_TIMEOUT": "900",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
    "DISABLE_SAFETENSORS_CONVERSION": "1",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "TRANSFORMERS_VERBOSITY": "error",
    "TOKENIZERS_PARALLELISM": "false",
}
#: One event loop in each of Serve's workers saves several changes of thread in a request.
#: A driver has no loop, and must not have these.
ONE_LOOP = {
    "RAY_SERVE_RUN_USER_CODE_IN_SEPARATE_THREAD": "0",
    "RAY_SERVE_RUN_ROUTER_IN_SEPARATE_LOOP": "0",
}
#: What Ray's proxy must start with.
PROXY_HOOK = {"RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH": "prag_ray.serve.proxy.middleware"}
#: Held by whoever swaps HOME, or needs it to stay as it is.
REAL_HOME = threading.Lock()
_TRANSFER = threading.Lock()


def set_defaults() -> None:
    for name, value in SHARED.items():
        os.environ.setdefault(name, value)
    if not os.environ.get("RAY_ADDRESS"):
        # Despite its name, this makes a local Ray listen on loopback, on any system.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        os.environ.setdefault("RAY_USAGE_STATS_REPORT_URL", "")
        os.environ.setdefault("RAY_TRAIN_ENABLE_PREEMPTION_WATCHER", "0")  # no node is taken away


def shared() -> dict[str, str]:
    """`SHARED` as this process has it."""
    return {name: os.environ[name] for name in SHARED}


@contextmanager
def transferring() -> Iterator[None]:
    """Gives an MLflow server time to pass a large file to or from its store.

    MLflow applies its timeout for artifacts only to clouds. A server gets that of any request.
    """
    name = "MLFLOW_HTTP_REQUEST_TIMEOUT"
    with _TRANSFER:
        usual = os.environ[name]
        os.environ[name] = max(
            usual, os.environ["MLFLOW_ARTIFACT_UPLOAD_DOWNLOAD_TIMEOUT"], key=int
        )
        try:
            yield
        finally:
            os.environ[name] = usual
