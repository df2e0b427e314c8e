"""A trained model, as Python programs use it."""

from collections.abc import Callable, Iterable
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

from prag_ray.errors import UserError

if TYPE_CHECKING:
    from prag_ray.explain.explainer import Explainer
    from prag_ray.explain.explanation import Wanted
    from prag_ray.explain.summaries import Summaries
    from prag_ray.sessions.recommender import Recommender
    from prag_ray.workspace.snapshot import Snapshot


class Model:
    """A trained workspace. Get one from `load` or `run`."""

    def __init__(self, snapshot: Callable[[str], "Snapshot"]) -> None:
        self._snapshot = snapshot

    def explain(
        self,
        item: str,
        *,
        user: str | None = None,
        polarity: "Wanted" = "positive",
        language: str | None = None,
    ) -> dict[str, Any]:
        """One explanation, with the fields of `explanations/`. It runs in this process."""
        from prag_ray.explain.explanation import Request, to_json

        if polarity not in ("auto", "positive", "negative"):
            raise UserError(f"polarity={polarity!r}: use 'auto', 'positive' or 'negative'.")
        request = Request(_id(user), str(item).strip(), polarity, (), _language(language))
        return to_json(self._explainer.explain([request])[0])

    def summarize(self, item: str, *, language: str | None = None) -> list[dict[str, Any]]:
        """The item's rows of `summaries/`: its pros, then its cons. An unknown item has none."""
        return self._summaries.of(str(item).strip(), _language(language)) or []

    def recommend(
        self,
        session: Iterable[str],
        *,
        k: int = 20,
        exclude: Iterable[str] = (),
        explain: bool = False,
        user: str | None = None,
        language: str | None = None,
    ) -> list[dict[str, Any]]:
        """The next items, best first, as `item`, `score` and, if asked, `explanation`.

        `session` holds items from the oldest click. `user` and `language` bear on explanations.
        """
        from prag_ray.explain.explanation import Request, to_json

        if not isinstance(k, Integral) or k < 1:
            raise UserError(f"k={k!r}: give a whole number from 1.")
        items = _ids("session", session)
        listed = self._recommender.recommend(items, k, _ids("exclude", exclude))
        answers = [found._asdict() for found in listed]
        if explain:
            requests = [
                Request(_id(user), found.item, "positive", items, _language(language))
                for found in listed
            ]
            for answer, why in zip(answers, self._explainer.explain_list(requests), strict=True):
                answer["explanation"] = to_json(why)
        return answers

    @cached_property
    def _recommender(self) -> "Recommender":
        from prag_ray.workspace.recommender import StoredRecommender

        return StoredRecommender.of(self._snapshot("recommender")).load()

    @cached_property
    def _summaries(self) -> "Summaries":
        from prag_ray.workspace.summaries import load_summaries

        return load_summaries(self._snapshot("explainer"))

    @cached_property
    def _explainer(self) -> "Explainer":
        from prag_ray.workspace.explainer import load_explainer

        return load_explainer(self._snapshot("explainer"))


def _id(value: object) -> str | None:
    return None if value is None else str(value).strip()


def _language(tag: str | None) -> str | None:
    from prag_ray.evidence.languages import asked_language

    return asked_language(tag)


def _ids(name: str, values: Iterable[object]) -> list[str]:
    if isinstance(values, str):
        raise UserError(f"{name}={values!r}: give a list of items, as in [{values!r}].")
    return [str(value).strip() for value in values]
