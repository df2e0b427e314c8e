"""Each listed item's strongest source, and the item that led to it.

A ranker's score is shared out among its features, and each feature belongs to a source. The source
with the largest share is named, among those that have a link from one of the shopper's items.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from prag_ray.sessions.slates import Ranked

_FEATURES = {
    "similar": r"like|echo|fresh|words|kinds|opinions|price_ratio|is_new",
    "history": r"own_|taste|times_seen|since_seen|first_seen|seen_as",
    "trending": r"trend|recent_|sales|propensity|first_age|last_age|company|rebought|rating|reviews"
    r"|price|\w+_rate$(?<!after_rate)|events_a_session",
    "": r"\w+_top$|last_(?!age)|their_|size|length|distinct|times_last|z$|carted|cosine_last_two",
}

#: For a source: the shopper's items, and how strongly each leads to each listed item.
Leads = Mapping[str, tuple[np.ndarray, np.ndarray]]


def reasons(items: np.ndarray, found: Ranked, leads: Leads) -> list[tuple[str, int | None]]:
    """`leads` starts with the list's own source, and the others follow from the likeliest."""
    names = [*leads, "trending"]
    shares = np.tile(-np.arange(len(names), dtype=float), (len(items), 1))
    if "history" in leads:  # where no ranker has a say
        shares[:, names.index("history")] = 1
    if found.slate and found.ranker:
        places = np.minimum(found.slate.items.searchsorted(items), len(found.slate.items) - 1)
        ranked = found.slate.items[places] == items
        credits = found.ranker.credits(found.slate.features[places[ranked]])
        shares[ranked] = credits @ _belonging(tuple(found.ranker.names), tuple(names))
    for column, (_, strengths) in enumerate(leads.values()):
        shares[strengths.max(0, initial=0) <= 0, column] = -np.inf
    if names == ["similar", "trending"]:  # what is not alike at all comes last, but is no trend
        shares[:, 1] = -np.inf
    chosen = (names[column] for column in shares.argmax(1))
    return [
        (name, _led(*leads[name], n) if name in leads else None) for n, name in enumerate(chosen)
    ]


def _led(theirs: np.ndarray, strengths: np.ndarray, column: int) -> int | None:
    return int(theirs[strengths[:, column].argmax()]) if strengths[:, column].max() > 0 else None


@lru_cache(maxsize=32)
def _belonging(features: Sequence[str], sources: Sequence[str]) -> np.ndarray:
    """Features × sources. One that describes only the question belongs to none."""

    def source(feature: str) -> str:
        order = ("", "similar", "history", "trending")
        return next((name for name in order if re.match(_FEATURES[name], feature)), sources[0])

    return np.array([[source(feature) == name for name in sources] for feature in features], float)
