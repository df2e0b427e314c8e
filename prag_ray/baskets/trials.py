"""Questions with known answers, from held-out sessions: baskets to complete, and next orders."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from prag_ray.baskets.features import FEATURES, LATEST, BasketSlates
from prag_ray.data.events.sessions import Sessions
from prag_ray.sessions.customers import Customers
from prag_ray.sessions.ranker import Examples
from prag_ray.sessions.slates import Context

DRAWS = 4  # of questions from one basket, at most


class Question(NamedTuple):
    context: Context
    answers: np.ndarray
    neither: np.ndarray  # the rest of the basket, which is no wrong answer


def completions(
    baskets: Sessions, span: slice, customers: Customers | None, limit: int, seed: int
) -> list[Question]:
    """From the baskets in the span. Some show one item, as a product's page does."""
    rng, questions = np.random.default_rng(seed), list[Question]()
    numbers = np.flatnonzero(baskets.lengths()[span] > 1)[-limit:] + span.start
    for number in numbers:
        own = np.unique(baskets.items[slice(*baskets.starts[number : number + 2])])
        history = customers.history(baskets.users[number], number) if customers else None
        for _ in range(min(DRAWS, len(own), limit // len(numbers)) if len(own) > 1 else 0):
            drawn, shown = rng.permutation(own), min(len(own) - 1 - len(own) // 8, LATEST)
            if len(own) > LATEST or rng.random() < 0.15:
                shown = int(np.exp(rng.uniform(0, np.log(shown + 1))))
            context = Context.of(drawn[:shown], history if rng.random() < 0.9 else None)
            questions.append(Question(context, drawn[shown : shown + 3], drawn[shown + 3 :]))
    return questions


def next_orders(
    log: Sessions, span: slice, customers: Customers, least: int, limit: int
) -> Iterator[tuple[int, Question]]:
    """Each returning customer, and a session in the span: its events from the type `least`."""
    wanted = log.only(log.types >= least)
    numbers = np.flatnonzero((wanted.lengths() > 0) & (log.users >= 0))
    for number in numbers[(span.start <= numbers) & (numbers < span.stop)][-limit:]:
        if history := customers.history(log.users[number], number):
            own = np.unique(wanted.items[slice(*wanted.starts[number : number + 2])])
            yield int(log.users[number]), Question(Context.of(own[:0], history), own, own[:0])


def examples(slates: BasketSlates, questions: Iterable[Question]) -> Examples:
    features, labels = [np.zeros((0, len(FEATURES)), np.float32)], [np.zeros(0, bool)]
    for context, answers, neither in questions:
        slate = slates.of(context, slates.sources(context))
        kept, right = ~np.isin(slate.items, neither), np.isin(slate.items, answers)
        if right.any():
            features.append(slate.features[kept])
            labels.append(right[kept])
    sizes = np.array(list(map(len, labels[1:])), np.int64)
    return Examples(np.concatenate(features), sizes, np.concatenate(labels))
