"""What each stage reads, and which settings change its result."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

from prag_ray.data.storage.hashes import digest
from prag_ray.encode.pretrained import identity
from prag_ray.sessions.config import SCORERS
from prag_ray.workspace.first_settings import FIRST_SETTINGS
from prag_ray.workspace.settings import Settings, names_a_model


class Stage(NamedTuple):
    needs: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()  # that change its result
    uses: tuple[str, ...] = ()  # stages that it reads if they are current, or else does without
    command: str = "train"
    #: Raised when the code is corrected, so that the next run makes the stage again. Until then
    #: its old result stays usable. It is not raised for weights that would only train better.
    version: int = 1
    after: tuple[str, ...] = ()  # stages that it waits for in a run, without reading them

    def needed(self, settings: Settings) -> tuple[str, ...]:
        return tuple(s for s in self.needs if s != "points" or settings.explain.by_points)


#: The settings that can change a wording.
WORDING = ("reader", "check", "remote.model", "remote.max_tokens")
STAGES = {
    "titles": Stage(command="ingest"),
    "erased": Stage(command="update"),
    "ingest": Stage((), ("seed", "data"), ("erased",), "ingest"),
    "events": Stage(
        (),
        ("seed", "events", "data.split", "data.dates", "data.nobody", "data.group_variants"),
        command="ingest",
    ),
    "items": Stage(uses=("titles", "ingest", "events"), command="ingest"),
    "embed": Stage(("ingest",), ("encoder",), command="embed"),
    "retriever": Stage(("embed",), ("retriever",)),
    "keywords": Stage(("embed",), ("keywords",)),
    "marginal": Stage(("retriever",), ("marginal",)),
    "clauses": Stage(("embed",), version=3),
    "topics": Stage(("clauses",), ("topics",)),
    # Only the points of format 1 have done without topics.
    "points": Stage(("embed",), ("points", "reader.languages"), ("topics",), version=5),
    "reader": Stage(
        (), ("tuning", "reader.model", "reader.adapter", "explain.method"), command="reader tune"
    ),
    "summaries": Stage(
        ("keywords", "points"),
        ("summaries", "explain.method", "explain.max_doubt", *WORDING),
        ("reader",),
        "summarize",
        version=2,
    ),
    "explain": Stage(
        ("marginal", "keywords", "points"),
        ("explain", *WORDING),
        ("reader",),
        "explain",
        after=("summaries",),  # to find their wordings stored
    ),
    "gru4rec": Stage(("events",), ("gru4rec",)),
    "affinity": Stage(("events",), ("ranker.epochs", "gru4rec.warm")),
    # Only the rankers of format 1 have done without affinity.
    "ranker": Stage(
        ("gru4rec",), (*(s for s in SCORERS if s != "gru4rec"), "ranker"), ("affinity",)
    ),
    "refit": Stage(("events",), ("gru4rec",)),
    # Both at once would take a laptop's cores before GRU4Rec, which is the longest, has one.
    "baskets": Stage(
        ("events",), ("baskets", "ranker.history", "ranker.target"), after=("affinity",)
    ),
    "index": Stage(("events",), uses=("ranker", "refit")),
    "mirror": Stage(("embed",), ("retriever",), command="evaluate"),
    "score": Stage(("explain",), ("evaluate",), ("mirror",), "evaluate"),
    "replay": Stage(
        ("ranker", "refit"), ("sessions.novelty", "sessions.targets"), ("index",), "evaluate"
    ),
    "checkout": Stage(("baskets",), ("sessions.novelty",), command="evaluate"),
    "evaluate": Stage((), ("sessions",), ("score", "replay", "checkout"), "evaluate"),
    "compare": Stage(("evaluate",), command="compare"),
    "report": Stage(
        ("evaluate", "items"), uses=("compare", "summaries"), command="report", version=2
    ),
}
#: Folders beside those of the stages, whose work no manifest commits. An erasure clears them.
JOBS, SYSTEMS, TRAINING = "jobs", "systems", "training"
WORK = (SYSTEMS, TRAINING, "pairs", "lists")  # the last two held the first release's jobs
ANSWERS = "answers"  # of a remote reader. An erasure takes out those that quote its reviews
#: The stages that make up each model.
MODELS = {
    "explainer": Stage(
        ("ingest", "items", "embed", "retriever", "keywords", "marginal", "points"),
        uses=("topics", "reader", "summaries"),
    ),
    # Which of these it needs depends on its log, if it has one. The next goes on from `gru4rec`.
    "recommender": Stage(
        ("items",),
        uses=("events", "gru4rec", "affinity", "ranker", "refit", "baskets", "index", "erased"),
    ),
}
#: What users see at the top of the workspace, and the stage that it is copied from.
VIEWS = {
    "reviews": "ingest",
    "rejected": "ingest",
    "events": "events",
    "rejected_events": "events",
    "items": "items",
    "mentions": "points",
    "summaries": "summaries",
    "explanations": "explain",
    "metrics.json": "evaluate",
    "comparison": "compare",
    "report.html": "report",
}


def upstream(stage: str) -> set[str]:
    """Every stage that it may read, at first hand or through another."""
    direct = STAGES[stage].needs + STAGES[stage].uses
    return set(direct).union(*map(upstream, direct))


@cache
def covers(sections: tuple[str, ...], name: str) -> bool:
    """Whether the setting is, or lies in, one of the sections, and can change a result."""
    if name.endswith(".batch_tokens") or name == "tuning.drafts":
        return False
    return any(f"{name}.".startswith(f"{section}.") for section in sections)


def recipe(settings: Settings, sections: tuple[str, ...]) -> str:
    """A hash of what in those sections can change a result."""
    defaults = _defaults(type(settings))
    return digest(
        {
            name: identity(value) if names_a_model(name, value) else value
            for name, value in _flat(settings).items()
            if covers(sections, name) and (name in FIRST_SETTINGS or value != defaults[name])
        }
    )


@lru_cache(maxsize=8)
def _flat(settings: Settings) -> dict[str, Any]:
    """Every look at a stage asks for the recipes of all before it."""
    return settings.flat()


@cache
def _defaults(kind: type[Settings]) -> dict[str, Any]:
    return kind().flat()
