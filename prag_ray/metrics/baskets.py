"""The accuracy of completed baskets and of customers' lists, each beside plain controls."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from prag_ray.baskets.features import LATEST, BasketSlates
from prag_ray.baskets.model import BasketModel
from prag_ray.baskets.trials import Question
from prag_ray.learn.scores import MISSED, best, rank_of
from prag_ray.metrics.intervals import bounded, mean_interval
from prag_ray.metrics.rankings import hit_rates
from prag_ray.sessions.slates import Context, Wanted

K = 10


def hidden_one(baskets: Sequence[np.ndarray], seed: int) -> list[Question]:
    """One item of each basket of 2 to `LATEST` is hidden at random."""
    rng, sets = np.random.default_rng(seed), map(np.unique, baskets)
    drawn = (rng.permutation(basket) for basket in sets if 2 <= len(basket) <= LATEST)
    return [Question(Context.of(items[1:]), items[:1], items[:0]) for items in drawn]


def of_baskets(
    model: BasketModel, slates: BasketSlates, questions: Sequence[Question], seed: int
) -> dict[str, Any]:
    """An item is −1 where the catalogue lacks it."""
    ranks: dict[str, list[int]] = {"together": [], "ease": [], "trending": []}
    for context, [target], _ in questions:
        context = Context.of(context.items[context.items >= 0])
        found = {}
        if len(context.items) and target >= 0:
            found = slates.sources(context)
            found["together"] = model.rank(slates, context, sources=found).scores
        for name, of_model in ranks.items():
            of_model.append(rank_of(found[name], target) if found else MISSED)
    figures: dict[str, Any] = {"baskets": len(questions)}
    for name, of_model in ranks.items() if questions else ():
        hits = mean_interval(np.array(of_model) <= K, range(len(questions)), seed)
        figures[name] = hit_rates(np.array(of_model)) | bounded(f"hr_at_{K}", hits)
    return figures


def of_customers(
    model: BasketModel,
    slates: BasketSlates,
    questions: Sequence[Question],
    users: Sequence[int],
    seed: int,
) -> dict[str, Any]:
    """The share of a list of `K` that the next order holds, out of the most that it could.

    `order` is against the customer's most-bought products, and `new`, of the products that they
    have not had, against trending ones. Intervals are over customers.
    """
    rows: dict[str, list[tuple[int, float, float]]] = {"order": [], "new": []}
    for (context, answers, _), user in zip(questions, users, strict=True):
        history = context.history
        assert history
        trending = slates.trending()
        own = trending / (2 * trending.max())
        own[history.items] += history.times
        unowned = np.ones(len(own), bool)
        unowned[history.items] = False
        for name, allowed, control in (("order", None, own), ("new", unowned, trending)):
            if len(right := answers if allowed is None else answers[allowed[answers]]):
                scores = model.rank(slates, context, Wanted(K, allowed)).scores, control
                ours, theirs = (
                    np.isin(best(s, slates.order, K, allowed), right).sum() for s in scores
                )
                rows[name].append((user, ours / min(K, len(right)), theirs / min(K, len(right))))
    figures: dict[str, Any] = {}
    for name, found in rows.items():
        if found:
            who, ours, theirs = np.array(found).T
            figures[name] = {"orders": len(found), "control": float(theirs.mean())}
            figures[name] |= bounded(f"recall_at_{K}", mean_interval(ours, who, seed))
            figures[name] |= bounded("gain", mean_interval(ours - theirs, who, seed))
    return figures
