"""Stored arrays that every process on a node shares."""

import json
import mmap

import numpy as np

from prag_ray.data.storage.damage import is_whole
from prag_ray.data.storage.location import Location
from prag_ray.errors import Damaged

_KINDS = {"F": "f", "I": "i", "U": "u"}


def map_arrays(file: Location) -> dict[str, np.ndarray]:
    """Those of `write_arrays`, which the library would copy. A page is read when it is touched."""
    if not is_whole(Location.of(path := file.local())):
        raise Damaged.of(file)
    with path.open("rb") as stream:
        content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY)
    start, arrays = 8 + int.from_bytes(content[:8], "little"), {}
    for name, about in json.loads(content[8:start]).items():
        kind, (first, last) = about["dtype"], about["data_offsets"]
        dtype = np.dtype("?" if kind == "BOOL" else f"<{_KINDS[kind[0]]}{int(kind[1:]) // 8}")
        flat = np.frombuffer(content, dtype, (last - first) // dtype.itemsize, start + first)
        arrays[name] = flat.reshape(about["shape"])
    return arrays
