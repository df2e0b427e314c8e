"""All that a recommender's replica holds of one release."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from prag_ray.errors import Untrained
from prag_ray.explain.explanation import Explanation, Request
from prag_ray.lists.lister import Lister
from prag_ray.serve.explaining import load_warm
from prag_ray.serve.library import Library
from prag_ray.serve.lists import warmed
from prag_ray.serve.search import Search
from prag_ray.workspace.lister import StoredLister
from prag_ray.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from prag_ray.explain.explainer import Explainer

WARM, PAIRS = 8192, 32  # items that the explainer's caches hold, and pairs in a short request


class Stock:
    """`explainer` only recalls what is stored. It is None where even that takes a large model."""

    def __init__(self, models: dict[str, Snapshot], earlier: "Stock | None") -> None:
        self.models = {name: (model.root, model.version) for name, model in models.items()}
        same = earlier if earlier and earlier.models == self.models else None
        self.lister: Lister = warmed(StoredLister.of(models).load(same.lister if same else None))
        self.search, reviews = Search(self.lister.shelf), models.get("explainer")
        self.library = Library(reviews) if reviews else None
        self.explainer: Explainer | None = same.explainer if same else None
        if reviews and not same:
            settings = reviews.settings
            light = settings.explain.by_points and settings.keywords.head == "linear"
            self.explainer = load_warm(reviews, "cpu", 1) if light else None
        self._read: set[tuple[object, ...]] = same._read if same else set()
        self._is_local = bool(reviews) and all(
            root.is_local for model in models.values() for root in (model.root, *model.live)
        )
        ids = self.lister.shelf.products.ids
        self.example = reviews.corpus.most_reviewed(1)[0] if reviews else ids[0]

    @property
    def reviews(self) -> Library:
        if not self.library:
            raise Untrained("This model has no reviews. Train it with --reviews.")
        return self.library

    def recall(self, asked: list[Request], listed: bool) -> list[Explanation | None]:
        """None for each pair that needs a model."""
        if not (self.explainer and asked):
            return [None] * len(asked)
        answers = self.explainer.recall(asked, listed)
        if len(self._read) > WARM:
            self._read.clear()
        self._read.update(map(_kind, asked))
        return answers

    def is_warm(self, asked: list[Request]) -> bool:
        """Whether `recall` is likely to take a few milliseconds, and to wait for nothing."""
        return self._is_local and len(asked) <= PAIRS and self._read.issuperset(map(_kind, asked))

    def title(self, item: str) -> str | None:
        products = self.lister.shelf.products
        found = products.fields(["title"], products.known([item]).tolist())
        return found[0]["title"] if found else None

    def strangers(self, users: Iterable[str | None]) -> list[str]:
        trained, library = self.lister.trained, self.library
        return [
            user
            for user in dict.fromkeys(filter(None, users))
            if not (library and library.knows(user)) and not (trained and trained.customer(user)[1])
        ]


def _kind(pair: Request) -> tuple[object, ...]:
    return pair.item, pair.polarity, bool(pair.user or pair.session)
