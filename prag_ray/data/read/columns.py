"""Finds the column that plays each role."""

import re
from collections.abc import Mapping, Sequence

#: The usual names of each column, best first, as `plain` gives them.
NAMES = {
    role: names.split()
    for role, names in {
        "session": "session sessionid sessionkey visitid",
        "user": "user userid reviewerid visitorid customerid authorid clientid reviewer customer "
        "author username",
        "item": "item itemid parentasin asin productid businessid aid sku hotelid movieid bookid "
        "appid listingid product",
        "rating": "rating overall stars score starrating reviewrating reviewscore ratings",
        "text": "text reviewtext review reviewbody body reviewcontent content comment comments",
        "time": "time timestamp ts unixreviewtime eventtime datetime createdat date reviewdate "
        "eventdate",
        "review_id": "reviewid",
        "split": "split",
        "feature": "feature",
        "title": "title name itemname producttitle productname movietitle booktitle",
        "rank": "rank",
        "pair": "pair",
        "fluency": "fluency",
        "informativeness": "informativeness",
        "polarity": "polarity",
        "keywords": "keywords",
        "evidence": "evidence",
    }.items()
}

_RECBOLE_TYPE = re.compile(r":(token|float)(_seq)?$")


def plain(name: str) -> str:
    """In lower case, without punctuation or RecBole's type."""
    return re.sub(r"[\W_]", "", _RECBOLE_TYPE.sub("", name.strip().casefold()))


def is_recbole(name: str) -> bool:
    return bool(_RECBOLE_TYPE.search(name.strip()))


def named(header: Sequence[str], wanted: Sequence[str]) -> str | None:
    """The first of `wanted` in the header, as the header spells it."""
    spelled = {plain(name): name for name in reversed(header)}
    found = (name if name in header else spelled.get(plain(name)) for name in wanted)
    return next(filter(None, found), None)


def roles(header: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Each role's column: the `given` one, or else a usual one. An empty name leaves a role out."""
    taken = {role: named(header, [name]) for role, name in given.items() if name}
    free = [name for name in header if name not in taken.values()]
    found = {
        role: taken.get(role) or named(free, usual)
        for role, usual in NAMES.items()
        if given.get(role) != ""
    }
    return {role: name for role, name in found.items() if name}
