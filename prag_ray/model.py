"""A trained model, as Python programs use it."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from prag_ray.errors import UserError

if TYPE_CHECKING:
    from prag_ray.explain.explainer import Explainer
    from prag_ray.explain.explanation import Wanted
    from prag_ray.explain.summaries import Summaries
    from prag_ray.lists.choice import Where
    from prag_ray.lists.lister import Lister
    from prag_ray.workspace.snapshot import Snapshot

PATIENCE = 1.0  # seconds between two looks for a new catalogue


class Model:
    """A trained workspace. Get one from `load` or `run`."""

    def __init__(self, snapshot: Callable[[str], "Snapshot"], names: Iterable[str] = ()) -> None:
        self._snapshot, self._names = snapshot, list(names)
        self._models: dict[str, Snapshot] = {}
        self._lists: Lister | None = None
        self._catalogue: object = None
        self._due = 0.0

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
        session: Iterable[str | Mapping[str, str]] = (),
        *,
        k: int | None = None,
        exclude: Iterable[str] = (),
        explain: bool = False,
        user: str | None = None,
        language: str | None = None,
        kind: str = "next",
        where: "Where" = (),
        exclude_seen: bool = False,
        allow: Iterable[str] | None = None,
        candidates: Iterable[str] | None = None,
        cap: Mapping[str, int] | None = None,
        fields: Iterable[str] = (),
    ) -> list[dict[str, Any]]:
        """Items from the best, as `item`, `score`, `because` and, if asked, `explanation`.

        `session` holds items or `{"item", "type"}`, from the oldest. If it is empty, the `user`'s
        history answers. `k` is 20, or the number of `candidates`.
        """
        from prag_ray.lists.choice import Choice, events, one_of
        from prag_ray.lists.lister import KINDS

        choice = Choice.of(k, where, exclude, exclude_seen, allow, candidates, cap, fields)
        clicks = events(session, (lister := self._lister("recommender")).types)
        rows = lister.recommend(clicks, _id(user), one_of("kind", kind, KINDS), choice)
        seen = [click.item for click in clicks]
        return self._explained(rows, user, seen, language) if explain else rows

    def related(
        self,
        items: str | Iterable[str],
        *,
        kind: str = "similar",
        k: int | None = None,
        exclude: Iterable[str] = (),
        explain: bool = False,
        language: str | None = None,
        where: "Where" = (),
        allow: Iterable[str] | None = None,
        candidates: Iterable[str] | None = None,
        cap: Mapping[str, int] | None = None,
        fields: Iterable[str] = (),
    ) -> list[dict[str, Any]]:
        """Alternatives to an item or a basket, or with `together` what is bought with it."""
        from prag_ray.lists.choice import Choice, ids, one_of
        from prag_ray.lists.lister import RELATIONS

        choice = Choice.of(k, where, exclude, False, allow, candidates, cap, fields)
        given = ids(
            "items",
            items if isinstance(items, Iterable) and not isinstance(items, str) else [items],
        )
        rows = self._lister().related(given, one_of("kind", kind, RELATIONS), choice)
        return self._explained(rows, None, given, language) if explain else rows

    def _explained(
        self, rows: list[dict[str, Any]], user: object, seen: Sequence[str], language: str | None
    ) -> list[dict[str, Any]]:
        from prag_ray.explain.explanation import Request, to_json

        asked = [Request(_id(user), r["item"], "positive", seen, _language(language)) for r in rows]
        answers = zip(rows, self._explainer.explain_list(asked), strict=True)
        return [row | {"explanation": to_json(why)} for row, why in answers]

    def _lister(self, *needed: str) -> "Lister":
        """With the latest catalogue."""
        from prag_ray.workspace.lister import StoredLister

        if self._lists is None or not self._models.keys() >= set(needed):
            self._models = {name: self._snapshot(name) for name in {*self._names, *needed}}
        elif time.monotonic() < self._due:
            return self._lists
        stored = StoredLister.of(self._models)
        if self._lists is None or stored.shelf.catalogue != self._catalogue:
            self._lists, self._catalogue = stored.load(self._lists), stored.shelf.catalogue
        self._due = time.monotonic() + PATIENCE
        return self._lists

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
