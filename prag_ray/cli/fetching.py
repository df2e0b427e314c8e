"""Prints the public data sets, and the progress of a download."""

import shlex

from rich.console import Console
from rich.progress import DownloadColumn, Progress, TransferSpeedColumn

from prag_ray.data.public import BY_HAND, SETS, addresses, download
from prag_ray.data.storage.location import Location


def list_sets() -> None:
    print("To download, with any of the publisher's categories:")
    for name, found in SETS.items():
        print(f"  {name + '/' + found.example:<32} {found.credit}")
    print("To get from their publishers by hand:")
    for name, how in BY_HAND.items():
        print(f"  {name:<13} {how}")


def fetch_set(name: str, folder: str) -> None:
    """A file that is there already is kept."""
    command, console = ["prag", "run", "ws"], Console(stderr=True)
    folder = f"{folder.rstrip('/')}/{name.strip().partition('/')[0].lower()}"
    for flag, url in addresses(name).items():
        file = f"{folder}/{url.rpartition('/')[2]}"
        if not (destination := Location.of(file)).exists():
            _download(url, destination, console)
        print(f"{file}: {destination.size / 1e6:,.1f} MB")
        command += [f"--{flag}", file]
    print(f"Try: {shlex.join(command)}")


def _download(url: str, destination: Location, console: Console) -> None:
    columns = (*Progress.get_default_columns(), DownloadColumn(), TransferSpeedColumn())
    with Progress(*columns, console=console) as bar:
        task = bar.add_task(destination.name, total=None)
        download(
            url, destination, lambda done, total: bar.update(task, completed=done, total=total)
        )
