"""Says why two tables share few items."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from prag_ray.data.cells.identities import canonical
from prag_ray.data.cells.ids import flag

FEW = 0.5  # of the smaller table's items

_CAUSES: dict[str, Callable[[str], str]] = {
    "one has a decimal point or another Unicode form": canonical,
    "one has lost its leading zeros": lambda id_: id_.lstrip("0"),
    "their case differs": str.casefold,
    "their spaces or punctuation differ": lambda id_: re.sub(r"[\W_]", "", id_.casefold()),
    "one has a prefix": lambda id_: re.sub(r".*\D(?=\d{3,}$)|.*[/:]", "", id_),
    "one names variants": lambda id_: re.sub(r"[-_][^-_]*$", "", id_),
}


class Listed(NamedTuple):
    """A table's items, and its other columns that might hold them."""

    name: str
    items: Collection[str]
    others: Sequence[str]


def why_apart(first: Listed, second: Listed) -> str | None:
    """None where they share enough."""
    ones, twos = set(first.items), set(second.items)
    shared, enough = len(ones & twos), FEW * min(len(ones), len(twos))
    if shared >= enough:
        return None
    opening = f"{first.name} and {second.name} share only {shared:,} items"
    ones, twos = ones - twos, twos - ones
    for cause, form in _CAUSES.items():
        pairs = _pairs(ones, twos, form) or [pair[::-1] for pair in _pairs(twos, ones, form)]
        if shared + len(pairs) >= enough:
            one, two = min(pairs)
            return f"{opening}: {cause}, as in '{one}' and '{two}'. Export them alike"
    flags = [flag("item", name) for name in (*first.others, *second.others)]
    mend = (
        f"Perhaps {' or '.join(flags[:3])} joins them" if flags else "Export the same ids in both"
    )
    return f"{opening}: their ids differ in kind, as '{min(ones)}' and '{min(twos)}' do. {mend}"


def _pairs(ones: set[str], twos: set[str], form: Callable[[str], str]) -> list[tuple[str, str]]:
    """Those of `twos` that are one of `ones` in that form."""
    forms = {form(id_): id_ for id_ in ones}
    return [(forms[id_], id_) for id_ in twos if id_ in forms]
