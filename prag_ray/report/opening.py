"""The plain sentences that the report opens with."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

Figures = Mapping[str, Any]

_INPUTS = {"ingest": "reviews", "events": "events", "titles": "catalogue", "items": "catalogue"}
_FOLDERS = {"ingest": "rejected/", "events": "rejected_events/"}


@dataclass
class Census:
    """Of the summaries' sentences: the products with any on each side, and who backs them."""

    products: Counter[str] = field(default_factory=Counter)
    reviewers: Counter[int] = field(default_factory=Counter)
    support: Counter[int] = field(default_factory=Counter)

    @classmethod
    def of(cls, shards: Iterable[pa.Table]) -> "Census":
        self = cls()
        for table in shards:
            said = table.filter(pc.is_valid(table["text"]))
            sides = said.group_by(["item", "polarity"]).aggregate([])
            self.products.update(sides["polarity"].to_pylist())
            self.reviewers.update(said["reviewers"].to_pylist())
            self.support.update(said["support"].to_pylist())
        return self


def findings(counts: Figures, metrics: Figures, census: Census | None) -> list[str]:
    return [*_of_lists(metrics), *_of_sentences(counts, metrics, census)]


def troubles(counts: Figures) -> list[str]:
    """What went wrong with the input."""
    found = []
    for stage, name in _INPUTS.items():
        own = counts.get(stage, {})
        if rejected := own.get("rejected"):
            said = f"{_some(sum(rejected.values()), 'row')} set aside in {_FOLDERS[stage]}"
            found.append(f"Of the {name}, {said}: {_listed(rejected)}.")
        if dropped := own.get("dropped"):
            said = f"{_some(sum(dropped.values()), 'row')} read, but left out of training and tests"
            found.append(f"Of the {name}, {said}: {_listed(dropped)}.")
        if number := own.get("crawlers"):
            found.append(f"{_some(number, 'session')} so long as to be dropped as a crawler's.")
        if number := own.get("unread_times"):
            found.append(f"{_some(number, 'review')} kept with a time that could not be read.")
        found += [f"In the {name}: {warning.rstrip('.')}." for warning in own.get("warnings", ())]
    return found


def _of_lists(metrics: Figures) -> Iterator[str]:
    if models := metrics.get("sessions"):
        about = metrics["recommender"]
        ours, popular = models[about["model"]], models["popular"]
        key = f"hr_at_{(k := 10 if 'hr_at_10' in ours else 20)}"
        new = ours.get(f"new_{key}") if about.get("repeats") else None
        yield (
            f"{ours[key]:.0%} of the time, the product that a shopper went to next was in the list "
            f"of {k}, against {popular[key]:.0%} for the {k} most popular. That is over "
            f"{about['targets']:,} steps that training did not see."
        ) + (f" For products that were new to the visit, it was {new:.0%}." if new else "")
    if baskets := metrics.get("baskets"):
        yield (
            f"With one product hidden from each of {baskets['baskets']:,} baskets, the ten offered "
            f"for the rest held it {baskets['together']['hr_at_10']:.0%} of the time, against "
            f"{baskets['trending']['hr_at_10']:.0%} for the best sellers."
        )


def _of_sentences(counts: Figures, metrics: Figures, census: Census | None) -> Iterator[str]:
    if census:
        products, found = counts["ingest"]["items"], census.products
        yield (
            f"Of the {products:,} products with reviews, {found['positive'] / products:.0%} have "
            f"praise to print among their pros, and {found['negative'] / products:.0%} a complaint "
            "among their cons."
        )
    elif said := metrics.get("explanations"):
        yield f"{said['coverage']:.0%} of the held-out pairs of user and product got a sentence."
    if census and census.reviewers:
        yield (
            f"Behind a typical pro or con, {_some(_median(census.reviewers), 'reviewer')} "
            f"on its side of the topic, and {_median(census.support):,} made that very point."
        )


def _median(counts: Counter[int]) -> int:
    below = 0
    return next(n for n in sorted(counts) if 2 * (below := below + counts[n]) >= counts.total())


def _some(number: int, noun: str) -> str:
    return f"1 {noun} was" if number == 1 else f"{number:,} {noun}s were"


def _listed(reasons: Mapping[str, int]) -> str:
    return "; ".join(f"{why} ({number:,})" for why, number in Counter(reasons).most_common())
