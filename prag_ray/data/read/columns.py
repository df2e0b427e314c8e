"""Finds the columns that play each role."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

import yaml

VOCABULARY: dict[str, Any] = yaml.safe_load(
    Path(__file__).with_name("vocabulary.yaml").read_bytes()
)
#: The usual names of each column, best first, as `plain` gives them.
NAMES = {role: names.split() for role, names in VOCABULARY["columns"].items()}
ROLES = list(dict.fromkeys([*NAMES, *(r for t in VOCABULARY["tables"].values() for r in t)]))
SEVERAL = "\n"  # parts the names of one role, where `--column` repeats it

Table = Literal["reviews", "events", "items"]

_RECBOLE_TYPE = re.compile(r":(token|float)(_seq)?$")


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """In lower case, without punctuation or RecBole's type."""
    return re.sub(r"[\W_]", "", _RECBOLE_TYPE.sub("", name.strip().casefold()))


def is_recbole(name: str) -> bool:
    return any(_RECBOLE_TYPE.search(word) for word in name.split())


def named(header: Sequence[str], wanted: Sequence[str]) -> str | None:
    """The first of `wanted` in the header, as the header spells it."""
    return next(iter(all_named(header, wanted)), None)


def all_named(header: Sequence[str], wanted: Sequence[str]) -> list[str]:
    spelled = {plain(name): name for name in reversed(header)}
    found = (name if name in header else spelled.get(plain(name)) for name in wanted)
    return list(dict.fromkeys(filter(None, found)))


def roles(header: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Each role's column: the `given` one, or else a usual one. An empty name leaves a role out."""
    return {role: names[0] for role, names in _matched(header, given, NAMES).items()}


def candidates(
    header: Sequence[str], given: Mapping[str, str], table: Table
) -> dict[str, list[str]]:
    """The same in one of a shop's tables, with every column that a role could have."""
    own = layout(header)
    usual = {role: own[role].split() if role in own else n for role, n in names_in(table).items()}
    return _matched(header, given, usual)


@cache
def names_in(table: Table) -> dict[str, list[str]]:
    tables = VOCABULARY["tables"]
    parts = VOCABULARY["columns"], tables["all"], tables[table]
    if table == "items":  # where a product's name is its title, and hardly its id
        parts = parts[0], parts[2], parts[1]
    return {role: " ".join(part.get(role, "") for part in parts).split() for role in ROLES}


def layout(header: Sequence[str]) -> dict[str, Any]:
    """What is known of the tool that wrote this header, if anything."""
    names = set(map(plain, header))
    return next((own for own in VOCABULARY["layouts"] if names >= set(own["when"].split())), {})


def _matched(
    header: Sequence[str], given: Mapping[str, str], usual: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    taken = {role: all_named(header, n.split(SEVERAL)) for role, n in given.items() if n}
    free = [name for name in header if not any(name in names for names in taken.values())]
    found = {
        role: taken.get(role) or all_named(free, names)
        for role, names in usual.items()
        if given.get(role) != ""
    }
    return {role: names for role, names in found.items() if names}
