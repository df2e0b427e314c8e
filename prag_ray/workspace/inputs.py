"""The files that a stage reads. A file that is not given is the one that it last read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from prag_ray.data.read.source import Source
from prag_ray.data.storage.location import Location
from prag_ray.errors import UserError


class Given(NamedTuple):
    """The files on the command line."""

    reviews: Source | None = None
    items: Source | None = None
    events: Source | None = None
    test_events: Source | None = None

    def together(self, trust_pickle: bool, where: Sequence[str] = ()) -> "Given":
        """With the flags that they share."""
        if where and not any(self):
            raise UserError("--where chooses a file's rows. Give the file again beside it.")
        shared, chosen = sum(map(bool, self)) > 1, list(where)
        return Given(
            *(
                s and replace(s, shared=shared, trust_pickle=trust_pickle, where=chosen)
                for s in self
            )
        )


class Inputs:
    """`last` is the stage's record in the manifest."""

    def __init__(
        self,
        last: Mapping[str, Any],
        hashed: Callable[[Source], str] = Source.fingerprint,
        /,
        **given: Source | None,
    ) -> None:
        self._sources = {  # a workspace cannot vouch for a pickle
            role: Source(**kept | {"trust_pickle": False})
            for role, kept in last.get("sources", {}).items()
        }
        self.fingerprints = {role: last["inputs"][role] for role in self._sources}
        self._given = given
        for role, source in given.items():
            if source:
                self.fingerprints[role] = hashed(source)
                uri = source.uri if "://" in source.uri else str(Location.of(source.uri))
                self._sources[role] = replace(source, uri=uri)

    def __contains__(self, role: str) -> bool:
        return role in self._sources

    def __getitem__(self, role: str) -> Source:
        source = self._sources[role]
        if not self._given[role] and _fingerprint(source) != self.fingerprints[role]:
            flag = role.replace("_", "-")
            raise UserError(f"{source}: moved or changed. Give it again with --{flag}.")
        return source

    def get(self, role: str) -> Source | None:
        return self[role] if role in self._sources else None

    @property
    def notes(self) -> dict[str, Any]:
        return {role: asdict(source) for role, source in self._sources.items()}


def _fingerprint(source: Source) -> str | None:
    try:
        return source.fingerprint()
    except UserError:
        return None
