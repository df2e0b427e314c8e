"""Refuses a place for output where writing would lose something, or be lost."""

import codecs
import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

from prag_ray.data.read.source import Source
from prag_ray.data.reviews.corpus import REVIEWS
from prag_ray.data.storage.location import Location
from prag_ray.data.storage.output import is_csv
from prag_ray.errors import UserError
from prag_ray.explain.explanation import EXPLANATIONS
from prag_ray.explain.summaries import SUMMARIES
from prag_ray.moderation.sheet import is_xlsx
from prag_ray.workspace.folder import OWN, require_lasting
from prag_ray.workspace.plan import VIEWS
from prag_ray.workspace.workspace import Workspace

LISTS = pa.schema(
    {"session": pa.string(), "rank": pa.int32(), "item": pa.string(), "score": pa.float64()}
)
#: The first columns of lists, by what each list is for. Any others may follow, up to `because`.
LISTS_BY = {
    by: pa.schema([field.with_name(name) for field, name in zip(LISTS, names, strict=True)])
    for by, names in {
        "session": LISTS.names,
        "user": ("user", "rank", "item", "score"),
        "item": ("item", "rank", "related", "score"),
    }.items()
}

_OUR_PART = re.compile(r"part-\d{5}\.parquet")
_TEXT = pa.string()
#: The tables that commands write, by which an earlier result is known. Any columns may follow
#: those of explanations, whose later fields are left out so that they can grow.
_ANSWERS = list(EXPLANATIONS)[:7]
_TABLES = [
    pa.schema(fields)
    for fields in (
        LISTS,
        SUMMARIES,
        [*REVIEWS, ("sentence", _TEXT), ("feature", _TEXT), ("sampled", pa.bool_())],
        {"session": _TEXT, "item": _TEXT, "time": pa.timestamp("ms"), "split": _TEXT},
        {"session": _TEXT, "of_session": _TEXT, "seen": pa.int64(), "item": _TEXT},
    )
]


def check_destination(
    given: Location, source: Source | None = None, flag: str = "--to"
) -> Location:
    """The place with its links resolved. Only an earlier result may be replaced."""
    destination = given.resolved()

    def refuse(why: str) -> UserError:
        return UserError(f"{flag} {given}: {why}. Choose another name.")

    if source and any(
        file.is_same(destination) or file.resolved().parent.is_same(destination)
        for file in source.files()
    ):
        raise refuse("that is the input")
    if _is_reserved(destination):
        raise refuse("a workspace keeps its own files there")
    require_lasting(destination)
    if is_csv(destination):
        if destination.exists() and not destination.is_file():
            raise refuse("a folder of that name exists")
        if destination.exists() and not _is_our_csv(destination):
            raise refuse("holds other data than an earlier result of prag-ray")
    elif destination.is_file() or not all(map(_is_our_part, destination.children())):
        raise UserError(
            f"{flag} {given}: holds other data. Name a new folder, or a file ending in .csv."
        )
    return destination


def check_new_csv(given: Location, flag: str, or_xlsx: bool = False) -> Location:
    """For a file that people will fill in."""
    if given.resolved().exists() or not (is_csv(given) or (or_xlsx and is_xlsx(given))):
        endings = ".csv or .xlsx" if or_xlsx else ".csv"
        raise UserError(
            f"{flag} {given}: give a new file that ends in {endings}, so no work is lost."
        )
    return check_destination(given, flag=flag)


def check_new_sheet(given: Location) -> Location:
    return check_new_csv(given, "--to", or_xlsx=True)


def _is_reserved(place: Location) -> bool:
    """Whether some workspace keeps its own files at, or above, that place."""
    for entry in place.ancestry():
        with suppress(UserError, OSError):
            if entry.name.lower() in (*VIEWS, *OWN) and Workspace(entry.parent.uri).stages:
                return True
    return False


def _is_our_csv(file: Location) -> bool:
    with file.reader() as stream:
        start = stream.read(4096)
    if not start.startswith(codecs.BOM_UTF8):
        return not start
    names = start.partition(b"\r\n")[0].decode("utf-8-sig", "replace").split(",")
    answers = [field.name for field in _ANSWERS]
    tables = LISTS.names, [*LISTS.names, "explanation"], SUMMARIES.names
    is_list = names[-1] == "because" and names[:4] in [own.names for own in LISTS_BY.values()]
    return is_list or names[: len(answers)] == answers or names in tables


def _is_our_part(file: Location) -> bool:
    if not (_OUR_PART.fullmatch(file.name) and file.is_file()):
        return False
    try:
        schema = pq.read_schema(file.path, filesystem=file.fs)
    except pa.ArrowInvalid:
        return False
    fields = list(schema)
    if schema.names[-1:] == ["explanation"]:
        fields.pop()
    if schema.names[-1:] == ["because"] and pa.schema(fields[:4]) in LISTS_BY.values():
        fields = list(LISTS)
    # Spark and pandas leave their names in the metadata.
    return not schema.metadata and (
        fields[: len(_ANSWERS)] == _ANSWERS or pa.schema(fields) in _TABLES
    )
