"""From scores to a list: filters before the cut, and caps."""

from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from prag_ray.catalogue.shelf import Shelf
from prag_ray.learn.scores import Order, best
from prag_ray.lists.choice import Choice
from prag_ray.sessions.slates import Ranked, Wanted

DEPTH = 5  # times k, from which a capped list is chosen before the ranker is asked again
ROUNDS = 6  # in which it is


def allowed(shelf: Shelf, choice: Choice, left_out: np.ndarray) -> np.ndarray | None:
    """A mask of the products that may be listed, or None for all."""
    products, mask = shelf.products, shelf.filters.passing(choice.where)
    left_out = np.append(left_out, products.known(choice.exclude)).astype(np.int64)
    if not len(left_out) and choice.allow is None:
        return mask
    own = np.full(len(products), choice.allow is None)
    own[products.known(choice.allow or ())], own[left_out] = True, False
    return own if mask is None else own & mask


def cut(
    rank: Callable[[Wanted], Ranked],
    shelf: Shelf,
    choice: Choice,
    mask: np.ndarray | None,
    order: Order,
) -> Iterator[tuple[np.ndarray, Ranked]]:
    """The list in parts, each with the scores that chose it. Only a cap makes several."""
    wanted, whole = min(choice.k, len(order)), choice.allow is not None
    caps = [(shelf.filters.groups(name), most, Counter[int]()) for name, most in choice.cap]
    if not caps:
        found = rank(Wanted(wanted, mask, whole))
        yield best(found.scores, order, wanted, mask), found
        return
    mask = np.ones(len(order), bool) if mask is None else mask.copy()
    for round_ in range(len(order)):
        if not wanted or not mask.any():
            return
        found = rank(Wanted(wanted, mask, whole)) if round_ < ROUNDS else found
        top, chosen = best(found.scores, order, DEPTH * wanted, mask), list[int]()
        for item in top.tolist():
            if len(chosen) < wanted and all(n[of[item]] < most for of, most, n in caps):
                chosen.append(item)
                for groups, _, counts in caps:
                    counts[groups[item]] += groups[item] >= 0
        yield np.array(chosen, np.int64), found
        wanted, mask[top] = (wanted - len(chosen)) * bool(len(top)), False
        for groups, most, counts in caps:
            mask &= ~np.isin(groups, [group for group, n in counts.items() if n >= most])
