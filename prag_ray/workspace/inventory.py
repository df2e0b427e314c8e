"""The files that a stage wrote, so that one which is later lost or cut short is noticed."""

from contextlib import suppress

from prag_ray.data.storage.damage import is_whole
from prag_ray.data.storage.location import Location
from prag_ray.errors import Damaged

_FILE = ".inventory.json"
_SCAFFOLDING = {"done", "tries"}  # read only while the stage runs


def take_inventory(folder: Location) -> None:
    (folder / _FILE).write_json(_sizes(folder))


def has_inventory(folder: Location) -> bool:
    return (folder / _FILE).exists()


def first_damaged(folder: Location) -> Location | None:
    """An object store is asked only about the files whose size is not on record."""
    found, listed = _sizes(folder), {}
    with suppress(FileNotFoundError, Damaged):
        listed = (folder / _FILE).read_json()
    for name in listed.keys() - found.keys():
        return folder / name
    for name, size in found.items():
        doubtful = folder.is_local or size != listed.get(name)
        if size < listed.get(name, 0) or (doubtful and not is_whole(folder / name)):
            return folder / name
    return None if found or has_inventory(folder) else folder


def _sizes(folder: Location) -> dict[str, int]:
    return {n: size for n, size in folder.sizes().items() if _SCAFFOLDING.isdisjoint(n.split("/"))}
