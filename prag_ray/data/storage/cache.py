"""This machine's cache of converted models and downloaded files."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock


def cached(key: str, make: Callable[[Path], object], alone: bool = False) -> Path:
    """A path in this machine's cache, which `make` writes once however many processes ask.

    If `alone`, it replaces the other entries of its folder.
    """
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "prag-ray"
    path, draft = home / key, home / f"{key}.draft"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not path.exists():
                shutil.rmtree(draft, ignore_errors=True)
                make(draft)
                draft.rename(path)
                for other in path.parent.iterdir() if alone else ():
                    if other != path and not other.suffix:
                        shutil.rmtree(other, ignore_errors=True)  # a folder, or else a file
                        other.unlink(missing_ok=True)
    return path
