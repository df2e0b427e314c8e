"""The Python API. It imports its libraries on first use, so that `import prag_ray` is instant."""

import os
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
    reviews: PathLike | None = None,
    items: PathLike | None = None,
    events: PathLike | None = None,
    test_events: PathLike | None = None,
    config: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8",
    register: str | None = None,
) -> Model:
    """What `prag run` does. `settings` maps names such as `"data.split"` to values."""
    from prag_ray.data.tables import Source
    from prag_ray.pipeline.inputs import Given
    from prag_ray.pipeline.run import Run
    from prag_ray.pipeline.stages import run_all
    from prag_ray.pipeline.workspace import Workspace

    files = (reviews, items, events, test_events)
    given = Given(*(Source(str(f), dict(columns or {}), encoding) if f else None for f in files))
    with Run.on(
        Workspace(workspace), str(config) if config else None, dict(settings or {})
    ) as work:
        run_all(work, given, register)
    return load(workspace)
