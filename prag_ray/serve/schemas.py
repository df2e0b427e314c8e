"""The bodies of requests and answers, with their limits."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from prag_ray.data.config import MAX_ID
from prag_ray.evidence.languages import asked_language
from prag_ray.explain.explanation import Explanation, Wanted
from prag_ray.explain.summaries import Summary

MAX_BODY = 1_000_000  # bytes
MAX_PAIRS = MAX_K = 100
MAX_SESSION, MAX_EXCLUDE = 1000, 10_000
MAX_CANDIDATES, MAX_CONDITIONS, MAX_CAPS = 1000, 50, 5
MAX_DEADLINE_MS = 60_000

_TAG = r"^[A-Za-z]{2,3}([-_][A-Za-z0-9]+)*$"

Id = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_ID)]
Session = Annotated[list[Id], Field(max_length=MAX_SESSION, description="From the oldest click.")]
Deadline = Annotated[
    int,
    Field(ge=0, le=MAX_DEADLINE_MS, description="After it, a new point is quoted, not worded."),
]
Language = Annotated[
    Annotated[str, Field(pattern=_TAG, max_length=35)] | None,
    AfterValidator(asked_language),
    Field(description="Only sentences written in it, as in de or pt-BR."),
]
UnknownUsers = Annotated[
    list[str], Field(description="The users in the request who have no event and no review.")
]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Pair(_Body):
    user: Id | None = None
    item: Id
    session: Session = []
    polarity: Annotated[
        Wanted, Field(description="Praise, a complaint, or `auto`: by the predicted rating.")
    ] = "positive"
    language: Language = None


class ExplainBody(_Body):
    pairs: Annotated[list[Pair], Field(max_length=MAX_PAIRS)]
    deadline_ms: Deadline = 20_000
    language: Language = None


class Event(_Body):
    item: Id
    type: Annotated[Id | None, Field(description="As the log has it, or view, cart, purchase.")] = (
        None
    )


class _ListBody(_Body):
    k: Annotated[int, Field(ge=1, le=MAX_K, description="With candidates, by default all.")] = 20
    explain: bool = False
    where: Annotated[
        Annotated[list[Id], Field(max_length=MAX_CONDITIONS)]
        | Id
        | Annotated[dict[Id, Id | bool | int | float | list[Id]], Field(max_length=MAX_CONDITIONS)],
        Field(description="Conditions on the catalogue, as in category=Tents or price<=50."),
    ] = []
    exclude: Annotated[list[Id], Field(max_length=MAX_EXCLUDE)] = []
    allow: Annotated[
        list[Id] | None, Field(max_length=MAX_EXCLUDE, description="List only among these.")
    ] = None
    candidates: Annotated[
        list[Id] | None, Field(max_length=MAX_CANDIDATES, description="Rank just these.")
    ] = None
    cap: Annotated[
        dict[Id, Annotated[int, Field(ge=1)]],
        Field(max_length=MAX_CAPS, description="At most so many of one value, by column."),
    ] = {}
    fields: Annotated[
        list[Id], Field(max_length=MAX_CONDITIONS, description="Columns for each item to carry.")
    ] = []
    deadline_ms: Deadline = 500
    language: Language = None


class RecommendBody(_ListBody):
    session: Annotated[
        list[Id | Event], Field(max_length=MAX_SESSION, description="From the oldest click.")
    ] = []
    user: Annotated[Id | None, Field(description="Their history answers an empty session.")] = None
    kind: Literal["next", "together"] = "next"
    exclude_seen: Annotated[bool, Field(description="In the session, or by the user.")] = False

    @property
    def seen(self) -> list[str]:
        return [event if isinstance(event, str) else event.item for event in self.session]


class RelatedBody(_ListBody):
    items: Annotated[list[Id], Field(max_length=MAX_SESSION, description="A product, or a basket.")]
    kind: Literal["similar", "together"] = "similar"

    @property
    def seen(self) -> list[str]:
        return self.items


class SummaryBody(_Body):
    items: Annotated[list[Id], Field(max_length=MAX_PAIRS)]
    language: Language = None


class _Answer(BaseModel):
    version: str


class Explanations(_Answer):
    explanations: list[Explanation]
    unknown_users: UnknownUsers


class Summaries(_Answer):
    summaries: list[Summary] = Field(description="Each item's pros, then its cons.")
    unknown: list[str] = Field(description="The items that no review is of.")


class Item(BaseModel):
    model_config = ConfigDict(extra="allow")

    item: str
    title: str | None


class Items(_Answer):
    items: list[Item]
    total: int = Field(description="How many match, whatever the limit.")


class Catalogue(_Answer):
    products: int
    roles: list[str] = Field(description="Its columns among category, brand, price and stock.")
    categories: list[str] = Field(description="The hundred most common, in alphabetical order.")


class Mention(BaseModel):
    review_id: str
    start: int
    end: int
    quote: str
    rating: float | None


class Mentions(_Answer):
    mentions: list[Mention] = Field(description="Without those that an editor has ruled out.")
    reviewers: int = Field(description="How many there are in all: the summary's count.")


class Because(BaseModel):
    source: Literal["next", "together", "similar", "history", "trending"]
    item: str | None = Field(description="The item that led to it.")


class Recommendation(Item):
    score: float
    because: Because
    explanation: Explanation | None = None


class Recommendations(_Answer):
    items: list[Recommendation]
    unknown: list[str] = Field(description="The ids in the request that no product has.")
    unknown_users: UnknownUsers
    request_id: str


class Review(_Answer):
    review_id: str
    item: str
    title: str | None = Field(description="The item's.")
    rating: float | None
    scale: tuple[float, float] | None = Field(description="The lowest and the highest rating.")
    text: str


class Health(_Answer):
    recommender: Literal["ready", "down", "absent"]
    explainer: Literal["ready", "down", "absent"]
    stale: bool = Field(description="Whether the latest model could not be loaded.")


class Fault(BaseModel):
    status: int
    message: str


class Error(BaseModel):
    error: Fault
