"""The Python API. It imports its libraries on first use, so that `import prag_ray` is instant."""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

from prag_ray.errors import UserError

if TYPE_CHECKING:
    from prag_ray.explain.explainer import Explainer
    from prag_ray.explain.explanation import Wanted
    from prag_ray.pipeline.parts import Parts
    from prag_ray.sessions.recommender import Recommender

PathLike = str | os.PathLike[str]
Table = Any  # a path, a DataFrame, an Arrow table or a Ray Dataset


class Model:
    """A trained workspace. Get one from `load` or `run`."""

    def __init__(self, parts: Callable[[str], "Parts"]) -> None:
        self._parts = parts

    def explain(
        self, item: str, *, user: str | None = None, polarity: "Wanted" = "positive"
    ) -> dict[str, Any]:
        """One explanation, with the fields of `explanations/`. It runs in this process."""
        from prag_ray.explain.explanation import Request

        if polarity not in ("auto", "positive", "negative"):
            raise UserError(f"polarity={polarity!r}: use 'auto', 'positive' or 'negative'.")
        request = Request(_id(user), str(item).strip(), polarity)
        return asdict(self._explainer.explain([request])[0])

    def recommend(
        self,
        session: Iterable[str],
        *,
        k: int = 20,
        exclude: Iterable[str] = (),
        explain: bool = False,
        user: str | None = None,
    ) -> list[dict[str, Any]]:
        """The next items, best first, as `item`, `score` and, if asked, `explanation`.

        `session` holds items from the oldest click. `user` bears only on the explanations.
        """
        from prag_ray.explain.explanation import Request

        if not isinstance(k, Integral) or k < 1:
            raise UserError(f"k={k!r}: give a whole number from 1.")
        items = _ids("session", session)
        listed = self._recommender.recommend(items, k, _ids("exclude", exclude))
        answers = [found._asdict() for found in listed]
        if explain:
            requests = [Request(_id(user), found.item, "positive", items) for found in listed]
            for answer, why in zip(answers, self._explainer.explain(requests), strict=True):
                answer["explanation"] = asdict(why)
        return answers

    @cached_property
    def _recommender(self) -> "Recommender":
        return self._parts("recommender").recommender()

    @cached_property
    def _explainer(self) -> "Explainer":
        import torch

        parts = self._parts("explainer")
        return parts.explainer(parts.local_device(), torch.get_num_threads())


def _id(value: object) -> str | None:
    return None if value is None else str(value).strip()


def _ids(name: str, values: Iterable[object]) -> list[str]:
    if isinstance(values, str):
        raise UserError(f"{name}={values!r}: give a list of items, as in [{values!r}].")
    return [str(value).strip() for value in values]


def load(workspace: PathLike) -> Model:
    """The last complete model in a workspace."""
    from prag_ray.pipeline.parts import Parts
    from prag_ray.pipeline.workspace import Workspace

    found = Workspace(workspace)
    if not found.manifest["models"]:
        raise UserError(f"{found.root}: no trained model here. Use `prag run` first.")
    return Model(lambda model: Parts.complete(found, model=model))


def run(
    workspace: PathLike,
    *,
    reviews: Table | None = None,
    items: Table | None = None,
    events: Table | None = None,
    test_events: Table | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    trust_pickle: bool = False,
    register: str | None = None,
) -> Model:
    """What `prag run` does. `settings` maps names such as `"data.split"` to values."""
    from prag_ray.data.location import Location
    from prag_ray.data.read.frames import write_frame
    from prag_ray.data.read.source import Source
    from prag_ray.pipeline.inputs import Given
    from prag_ray.pipeline.run import Run
    from prag_ray.pipeline.stages import run_all
    from prag_ray.pipeline.workspace import Workspace

    def source(name: str, table: Table | None) -> Source | None:
        if table is None or isinstance(table, str | os.PathLike):
            return Source(str(table), dict(columns or {}), encoding) if table else None
        write_frame(table, name, folder := Location.of(scratch) / name)
        return Source(folder.uri, dict(columns or {}), label=name)

    with tempfile.TemporaryDirectory() as scratch:
        tables = map(source, Given._fields, (reviews, items, events, test_events))
        given, preset = Given(*tables).together(trust_pickle), str(config) if config else None
        with Run.on(Workspace(workspace), preset, dict(settings or {})) as work:
            run_all(work, given, register)
    return load(workspace)
