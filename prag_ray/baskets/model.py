"""The two rankers that read `Links`: of what completes a basket, and of a customer's next order."""

from typing import Any, NamedTuple

import numpy as np

from prag_ray.baskets.config import BasketsConfig
from prag_ray.baskets.features import FEATURES, BasketSlates
from prag_ray.baskets.links import Links, baskets_of
from prag_ray.baskets.trials import completions, examples, next_orders
from prag_ray.catalogue.shelf import Shelf
from prag_ray.data.config import TYPES
from prag_ray.data.events.sessions import EventLog
from prag_ray.data.splits import TRAIN, VALID
from prag_ray.data.storage.location import Location
from prag_ray.learn.scores import Scores
from prag_ray.sessions.config import RankerConfig
from prag_ray.sessions.customers import Customers
from prag_ray.sessions.ranker import MIN_SLATES, Examples, Ranker
from prag_ray.sessions.slates import Context, Ranked, Wanted, ranked, without_some

FOLDS = 4
TASKS = ("together", "history")
#: Where the log is too small for a ranker, and for the products beyond its candidates.
BLEND = {"ease": 1.0, "cosine": 0.3, "viewed": 0.1, "like": 0.1}


class BasketModel(NamedTuple):
    links: Links
    rankers: dict[str, Ranker]

    @classmethod
    def load(cls, folder: Location, novelty: float) -> "BasketModel":
        rankers = {task: Ranker.load(folder / task, novelty) for task in TASKS}
        return cls(Links.load(folder), {task: found for task, found in rankers.items() if found})

    def rank(
        self,
        slates: BasketSlates,
        context: Context,
        wanted: Wanted | None = None,
        sources: dict[str, Scores] | None = None,
    ) -> Ranked:
        sources = sources or slates.sources(context)
        base: Scores = sources["trending"] * np.float32(1e-3 / max(slates.trending().max(), 1e-9))
        for name in filter(sources.__contains__, BLEND):
            base += BLEND[name] * sources[name]
        if not len(context.items) and context.history:
            base[context.history.items] += context.history.weights / context.history.weights.max()
        if not (ranker := self.rankers.get(TASKS[not len(context.items)])):
            return Ranked(base)
        return ranked(ranker, slates.of(context, sources, wanted), base, wanted)


def train(
    log: EventLog,
    shelf: Shelf,
    config: BasketsConfig,
    ranking: RankerConfig,
    seed: int,
    threads: int,
    out: Location,
) -> dict[str, Any]:
    """The rankers learn from the log's last tenth, over links that have not seen it.

    Where that gives too few examples, they also learn so from the tenths before it.
    """
    known, items = log.sessions(TRAIN, VALID), len(log.items)
    customers, baskets, least = Customers(known), baskets_of(known), TYPES.index(ranking.target)
    found: dict[str, list[Examples]] = {task: [] for task in TASKS}
    asked = dict.fromkeys(TASKS, 0)
    for fold in range(FOLDS):
        span = slice(*(len(known) * (10 - tenths) // 10 for tenths in (fold + 1, fold)))
        room = {task: config.slates - count for task, count in asked.items()}
        if room["together"] < config.slates / 4 or not span.start:
            break
        earlier = known.span(0, span.start)
        earlier = without_some(earlier, items, seed + fold) if shelf.ways else earlier
        slates = BasketSlates(Links.fit(earlier, items, config), shelf)
        personal = customers if ranking.history else None
        orders = next_orders(known, span, customers, least, max(room["history"], 1))
        questions = {
            "together": completions(baskets, span, personal, room["together"], seed + fold),
            "history": [question for _, question in orders],
        }
        for task in TASKS:
            found[task].append(examples(slates, questions[task]))
            asked[task] += len(questions[task])
    trees = ranking.model_copy(update={"trees": config.trees, "leaves": 31, "learning_rate": 0.05})
    counts = dict.fromkeys(TASKS, 0)
    for task in TASKS:
        if (count := sum(len(some.sizes) for some in found[task])) >= MIN_SLATES:
            joined = Examples(*map(np.concatenate, zip(*found.pop(task), strict=True)))
            Ranker.fit(joined, FEATURES, trees, seed, threads).save(out / task)
            counts[task] = count
    Links.fit(known, items, config).save(out)
    return counts
