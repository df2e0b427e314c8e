"""What a caller asks of a list, whatever its kind."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

from prag_ray.data.conditions import Condition
from prag_ray.data.config import TYPES
from prag_ray.data.events.types import IGNORE, Types
from prag_ray.errors import UserError

K = 20
#: The keys of an answer, which no field may have.
TAKEN = ("session", "user", "item", "related", "rank", "score", "because", "explanation")


Where = str | Iterable[str] | Mapping[str, Any]


class Event(NamedTuple):
    item: str
    kind: int = 0


@dataclass(frozen=True)
class Choice:
    """Only items that `allow` lists may be chosen, if it is given. `cap` is by column."""

    k: int = K
    where: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    exclude_seen: bool = False
    allow: tuple[str, ...] | None = None
    cap: tuple[tuple[str, int], ...] = ()
    fields: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        k: int | None = None,
        where: Where = (),
        exclude: Iterable[object] = (),
        exclude_seen: bool = False,
        allow: Iterable[object] | None = None,
        candidates: Iterable[object] | None = None,
        cap: Mapping[str, int] | None = None,
        fields: str | Iterable[str] = (),
    ) -> "Choice":
        """From a caller's arguments. `candidates` are an allow-list that is given back whole."""
        allowed = None if allow is None else ids("allow", allow)
        if candidates is not None:
            given, among = ids("candidates", candidates), set(allowed or ())
            allowed = tuple(item for item in given if allowed is None or item in among)
            k = max(len(given), 1) if k is None else k
        for name, number in [("k", K if k is None else k), *(cap or {}).items()]:
            if not isinstance(number, Integral) or number < 1:
                raise UserError(f"{name}={number!r}: give a whole number from 1.")
        if isinstance(where, Mapping):
            where = [f"{name}={_value(value)}" for name, value in where.items()]
        conditions = (where,) if isinstance(where, str) else tuple(where)
        names = (fields,) if isinstance(fields, str) else tuple(dict.fromkeys(fields))
        if clash := next((name for name in names if name.lower() in TAKEN), None):
            raise UserError(f"The field '{clash}' is a key of the answer. Rename that column.")
        return cls(
            int(k or K),
            tuple(str(Condition.parse(str(text))) for text in conditions),
            ids("exclude", exclude),
            bool(exclude_seen),
            allowed,
            tuple((cap or {}).items()),
            names,
        )


def ids(name: str, values: Iterable[object]) -> tuple[str, ...]:
    if isinstance(values, str):
        raise UserError(f"{name}={values!r}: give a list of items, as in [{values!r}].")
    return tuple(str(value).strip() for value in values)


def events(session: Iterable[object], types: Types) -> list[Event]:
    """Each is an item, or has an `item` and a `type`. Those that show no interest are left out."""
    found = []
    for event in ids("session", session) if isinstance(session, str) else session:
        given = event if isinstance(event, Mapping) else {"item": event}
        if "item" not in given:
            raise UserError(f"session: {event!r} has no item. Give {{'item': ID, 'type': TYPE}}.")
        name = str(given.get("type") or TYPES[0])
        if (kind := name if name in TYPES else types.kind(name)) != IGNORE:
            found.append(Event(str(given["item"]).strip(), TYPES.index(kind)))
    return found


def one_of(name: str, value: str, kinds: Sequence[str]) -> str:
    if value not in kinds:
        raise UserError(f"{name}={value!r}: use {' or '.join(map(repr, kinds))}.")
    return value


def _value(value: object) -> str:
    return "|".join(map(str, value)) if isinstance(value, list | tuple | set) else str(value)
