"""The commands that write lists: `prag recommend` and `prag related`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Option

from prag_ray.cli import options
from prag_ray.cli.options import Changes, Columns, ConfigName, Dir, Encoding, Language
from prag_ray.errors import UserError
from prag_ray.runtime import forking

if TYPE_CHECKING:
    from prag_ray.lists.choice import Choice

_TO = Option(metavar="OUT", help="A Parquet folder, or a .csv file.")

Count = Annotated[int, Option("--k", min=1, help="Items in each list.")]
Explain = Annotated[bool, Option("--explain", help="Say why, from the reviews.")]
Where = Annotated[
    list[str] | None,
    Option(metavar="CONDITION", help="As in category=Tents, price<=50 or in_stock=true."),
]
Allow = Annotated[str | None, Option(metavar="FILE", help="List only the items in this file.")]
Caps = Annotated[
    list[str] | None,
    Option("--cap", metavar="COLUMN=N", help="At most so many of one value, as in brand=2."),
]
Fields = Annotated[
    list[str] | None, Option("--field", metavar="COLUMN", help="Add a column of the catalogue.")
]


class Kind(StrEnum):
    next = "next"
    together = "together"


class Relation(StrEnum):
    similar = "similar"
    together = "together"


def recommend(
    folder: Dir,
    to: Annotated[str, _TO],
    events: Annotated[
        str | None, Option(metavar="FILE", help="Sessions, as session,item and perhaps time.")
    ] = None,
    users: Annotated[
        str | None, Option(metavar="FILE|all", help="Customers, to list for from their history.")
    ] = None,
    kind: Annotated[Kind, Option(help="together completes a basket.")] = Kind.next,
    k: Count = 20,
    where: Where = None,
    exclude_seen: Annotated[
        bool, Option("--exclude-seen", help="Leave out what was seen or bought.")
    ] = False,
    allow: Allow = None,
    caps: Caps = None,
    fields: Fields = None,
    explain: Explain = False,
    language: Language = None,
    columns: Columns = None,
    encoding: Encoding = "utf-8",
    config: ConfigName = None,
    changes: Changes = None,
) -> None:
    """List the next items for each session in a file, or for each customer."""
    forking.prepare("recommend" if explain else "lists")
    from prag_ray.data.storage.location import Location
    from prag_ray.stages.lists import Asked
    from prag_ray.stages.recommend import for_customers, for_sessions

    if bool(events) == bool(users):
        raise UserError("Give --events FILE for sessions, or --users FILE or all for customers.")
    choice = _choice(k, where, exclude_seen, allow, caps, fields, encoding)
    asked = Asked(
        "session" if events else "user", kind.value, choice, explain, options.language(language)
    )
    source = options.source(events or (None if users == "all" else users), columns, encoding)
    with options.reading(folder, config, changes) as work:
        if events and source:
            for_sessions(work, source, Location.of(to), asked)
        else:
            for_customers(work, source, Location.of(to), asked)


def related(
    folder: Dir,
    items: Annotated[
        list[str] | None, Option("--item", metavar="ID", help="Repeated without --to, a basket.")
    ] = None,
    to: Annotated[str | None, _TO] = None,
    kind: Annotated[
        Relation, Option(help="Alternatives, or what is bought with it.")
    ] = Relation.similar,
    k: Count = 20,
    where: Where = None,
    allow: Allow = None,
    caps: Caps = None,
    fields: Fields = None,
    explain: Explain = False,
    language: Language = None,
    encoding: Encoding = "utf-8",
    config: ConfigName = None,
    changes: Changes = None,
) -> None:
    """List alternatives to an item, or what is bought with it. --to writes each item's list."""
    if not items and not to:
        raise UserError("Give --item ID to print one list, or --to OUT to write every item's.")
    given = [item.strip() for item in items or ()]
    if to:
        forking.prepare("recommend" if explain else "lists")
    choice, language = (
        _choice(k, where, False, allow, caps, fields, encoding),
        options.language(language),
    )
    if to:
        from prag_ray.data.storage.location import Location
        from prag_ray.stages.lists import Asked
        from prag_ray.stages.recommend import for_products

        with options.reading(folder, config, changes) as work:
            asked = Asked("item", kind.value, choice, explain, language)
            return for_products(work, given, Location.of(to), asked)

    from prag_ray.cli.show import show_related
    from prag_ray.workspace.snapshot import Snapshot
    from prag_ray.workspace.workspace import Workspace

    workspace, asked_for = Workspace(folder), (config, options.settings(changes))
    models = {name: model.whole() for name, model in Snapshot.every(workspace, *asked_for).items()}
    if explain:
        models["explainer"] = Snapshot.complete(workspace, *asked_for)
    return show_related(models, given, kind.value, choice, explain, language)


def _choice(
    k: int,
    where: list[str] | None,
    exclude_seen: bool,
    allow: str | None,
    caps: list[str] | None,
    fields: list[str] | None,
    encoding: str,
) -> "Choice":
    from prag_ray.data.items.lists import read_ids
    from prag_ray.lists.choice import Choice

    source, most = options.source(allow, None, encoding), options.assignments("--cap", caps)
    for column, number in most.items():
        if not number.isdecimal():
            raise UserError(f"--cap {column}={number}: give a whole number, as in {column}=2.")
    allowed = read_ids(source, "item") if source else None
    cap = {column: int(number) for column, number in most.items()}
    return Choice.of(k, where or (), (), exclude_seen, allowed, None, cap, fields or ())
