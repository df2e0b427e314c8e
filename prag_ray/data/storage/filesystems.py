"""Opens an object store so that it behaves alike on the driver and in every actor."""

from typing import Any

import pyarrow.fs as pafs

RETRIES = 8  # of a request, with waits that double


def open_filesystem(uri: str) -> tuple[pafs.FileSystem, str]:
    """The file system, and the path in it."""
    fs, path = pafs.FileSystem.from_uri(uri)
    return _S3(*fs.__reduce__()[1]) if isinstance(fs, pafs.S3FileSystem) else fs, path


class _S3(pafs.S3FileSystem):
    """Arrow's own is unpickled with three attempts, whatever it had before."""

    def __init__(self, options: dict[str, Any]) -> None:
        super().__init__(**options, retry_strategy=pafs.AwsDefaultS3RetryStrategy(RETRIES))

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return _S3, super().__reduce__()[1]
