"""Arrays that are costly to build: stored once, and mapped by every worker and replica."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from prag_ray.data.storage.location import Location
from prag_ray.data.storage.mapped import map_arrays

_PREFIX = "index-"


class Index(NamedTuple):
    """What `folder` lacks is built in memory and, if this is `writing`, stored there."""

    folder: Location | None = None
    writing: bool = False

    def get(self, name: str, build: Callable[[], Mapping[str, Any]]) -> dict[str, Any]:
        """`build` gives arrays and CSR matrices."""
        if not self.folder or not self.keeps(name):
            return dict(build())
        if not (file := self.folder / f"{_PREFIX}{name}.safetensors").exists():
            file.write_arrays(flattened(build()))
        return with_matrices(map_arrays(file))

    def keeps(self, name: str) -> bool:
        file = self.folder and self.folder / f"{_PREFIX}{name}.safetensors"
        return self.writing or bool(file and file.exists())

    def clear(self) -> None:
        for file in self.folder.children() if self.folder else ():
            if file.name.startswith(_PREFIX):
                file.remove()


IN_MEMORY = Index()


def flattened(values: Mapping[str, Any]) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {}
    for name, value in values.items():
        if sparse.issparse(value):
            arrays |= {f"{name}/columns": value.indices, f"{name}/starts": value.indptr}
            arrays[f"{name}/shape"], value = np.array(value.shape), value.data
        arrays[name] = np.ascontiguousarray(value)
    return arrays


def with_matrices(arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """Undoes `flattened`, and copies nothing."""
    values = {name: array for name, array in arrays.items() if "/" not in name}
    for name in (name for name in values if f"{name}/starts" in arrays):
        parts = arrays[name], arrays[f"{name}/columns"], arrays[f"{name}/starts"]
        values[name] = sparse.csr_matrix(parts, tuple(arrays[f"{name}/shape"]))
    return values
