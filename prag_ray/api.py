"""The Python API. It imports its libraries on first use, so that `import prag_ray` is instant."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

from prag_ray.errors import UserError

if TYPE_CHECKING:
    from prag_ray.explain.explainer import Explainer
    from prag_ray.explain.explanation import Wanted
    from prag_ray.pipeline.parts import Parts

PathLike = str | os.PathLike[str]


class Model:
    """A trained workspace. Get one from `load` or `run`."""

    def __init__(self, parts: "Parts") -> None:
        self._parts = parts

    def explain(
        self, item: str, *, user: str | None = None, polarity: "Wanted" = "positive"
    ) -> dict[str, Any]:
        """One explanation, with the fields of `explanations/`. It runs in this process."""
        from prag_ray.explain.explanation import Request

        if polarity not in ("auto", "positive", "negative"):
            raise UserError(f"polarity={polarity!r}: use 'auto', 'positive' or 'negative'.")
        request = Request(None if user is None else str(user).strip(), str(item).strip(), polarity)
        return asdict(self._explainer.explain([request])[0])

    @cached_property
    def _explainer(self) -> "Explainer":
        import torch

        return self._parts.explainer(self._parts.local_device(), torch.get_num_threads())


def load(workspace: PathLike) -> Model:
    """The last complete model in a workspace."""
    from prag_ray.pipeline.parts import Parts
    from prag_ray.pipeline.workspace import Workspace

    return Model(Parts.complete(Workspace(workspace)))


def run(
    workspace: PathLike,
    *,
    reviews: PathLike | None = None,
    items: PathLike | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
) -> Model:
    """What `prag run` does. `settings` maps names such as `"data.split"` to values."""
    from prag_ray.data.tables import Source
    from prag_ray.pipeline.run import Run
    from prag_ray.pipeline.stages import run_all
    from prag_ray.pipeline.workspace import Workspace

    sources = [
        Source(str(f), dict(columns or {}), encoding) if f else None for f in (reviews, items)
    ]
    with Run.on(
        Workspace(workspace), str(config) if config else None, dict(settings or {})
    ) as work:
        run_all(work, *sources)
    return load(workspace)
