"""Tells a whole file from one that was cut short, by what its format puts at its ends."""

import json
import math

import numpy as np
import pyarrow as pa

from prag_ray.data.storage.location import Location

_ENDINGS = {"parquet": b"PAR1", "html": b"</html>", "txt": b"pandas_categorical:null"}


def is_whole(file: Location) -> bool:
    """A file of any other format than those that stages write counts as whole."""
    suffix = file.name.rpartition(".")[2]
    with file.fs.open_input_file(file.path) as stream:
        try:
            if ending := _ENDINGS.get(suffix):
                stream.seek(max(stream.size() - 64, 0))
                return stream.size() > 8 and stream.read().rstrip().endswith(ending)
            if suffix == "json":
                json.loads(stream.read())
            if stated := {"safetensors": _safetensors_size, "npy": _npy_size}.get(suffix):
                return stated(stream) == stream.size()
        except (ValueError, LookupError, TypeError):
            return False
    return True


def _safetensors_size(stream: pa.NativeFile) -> int:
    length = min(int.from_bytes(stream.read(8), "little"), stream.size())
    tensors = json.loads(stream.read(length)).values()
    return 8 + length + max((t["data_offsets"][1] for t in tensors if "shape" in t), default=0)


def _npy_size(stream: pa.NativeFile) -> int:
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    return stream.tell() + math.prod(shape) * dtype.itemsize
