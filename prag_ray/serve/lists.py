"""A model's lists, as the service asks for them."""

from contextlib import suppress
from itertools import islice
from typing import Any

from prag_ray.errors import Untrained
from prag_ray.lists.choice import Choice, Event, events
from prag_ray.lists.lister import KINDS, Lister
from prag_ray.serve.guard import callers_mistakes
from prag_ray.serve.schemas import RecommendBody, RelatedBody

_CHOICE = ("k", "where", "exclude", "allow", "candidates", "cap")


def warmed(lister: Lister) -> Lister:
    """With its kernels compiled."""
    for kind in KINDS:
        with suppress(Untrained):
            first = [Event(item) for item in islice(lister.shelf.products.ids, 1)]
            lister.recommend(first, None, kind, Choice())
    return lister


@callers_mistakes()
def listed(lister: Lister, body: RecommendBody | RelatedBody) -> dict[str, Any]:
    asked: dict[str, Any] = {name: getattr(body, name) for name in _CHOICE}
    asked["fields"] = ["title", *body.fields]
    if body.candidates and "k" not in body.model_fields_set:
        asked["k"] = None
    if isinstance(body, RelatedBody):
        choice, seen = Choice.of(**asked), body.items
        rows = lister.related(seen, body.kind, choice)
    else:
        choice = Choice.of(**asked, exclude_seen=body.exclude_seen)
        session = [e if isinstance(e, str) else e.model_dump() for e in body.session]
        clicks = events(session, lister.types)
        seen = [click.item for click in clicks]
        rows = lister.recommend(clicks, body.user, body.kind, choice)
    return {"items": rows, "unknown": lister.unknown([*seen, *(choice.allow or ())])}
