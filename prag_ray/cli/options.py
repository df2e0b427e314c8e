"""The arguments that commands share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from prag_ray.errors import UserError

if TYPE_CHECKING:
    from prag_ray.data.read.source import Source
    from prag_ray.runtime.run import Run
    from prag_ray.workspace.inputs import Given

Dir = Annotated[
    str, Argument(metavar="DIR", help="The workspace: a folder or an object store's URI.")
]
ConfigName = Annotated[
    str | None,
    Option("--config", metavar="NAME_OR_FILE", help="default, gpu, paper or a YAML file."),
]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="SECTION.KEY=VALUE", help="Change one setting.")
]
Reviews = Annotated[
    str | None,
    Option(metavar="FILE", help="A table of item and text, and perhaps user and rating."),
]
Items = Annotated[
    str | None, Option(metavar="FILE", help="The catalogue: item, title and any more.")
]
Events = Annotated[str | None, Option(metavar="FILE", help="A table of session, item and time.")]
TestEvents = Annotated[
    str | None, Option(metavar="FILE", help="Your own test sessions, in place of the last tenth.")
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="ROLE=NAME", help="Name a column, as in rating=stars."),
]
Where = Annotated[
    list[str] | None,
    Option(metavar="CONDITION", help="Read only such rows, as in language=en or date>=2024-01-01."),
]
Encoding = Annotated[str, Option(metavar="NAME", help="The encoding of text files.")]
Language = Annotated[
    str | None, Option(metavar="CODE", help="Only sentences written in it, as in de.")
]
TrustPickle = Annotated[
    bool, Option("--trust-pickle", help="Read NETE's reviews.pickle, which can run any code.")
]


def source(file: str | None, columns: list[str] | None, encoding: str) -> "Source | None":
    from prag_ray.data.read.source import Source

    return Source(file, roles(columns), encoding) if file else None


def named_sources(
    named: list[str] | None, columns: list[str] | None, encoding: str
) -> dict[str, "Source"]:
    from prag_ray.data.read.source import Source

    files, given = assignments("--add", named), roles(columns)
    if not all(files.values()):
        raise UserError("--add: no file. Write --add NAME=FILE.")
    return {name: Source(file, given, encoding, len(files) > 1) for name, file in files.items()}


def given(
    files: Iterable[str | None],
    columns: list[str] | None,
    encoding: str,
    trust_pickle: bool,
    where: list[str] | None,
) -> "Given":
    from prag_ray.workspace.inputs import Given

    return Given(*(source(file, columns, encoding) for file in files)).together(
        trust_pickle, where or ()
    )


def language(tag: str | None) -> str | None:
    from prag_ray.evidence.languages import asked_language

    return asked_language(tag)


def settings(changes: list[str] | None) -> dict[str, Any]:
    from prag_ray.workspace.settings import parse_value

    return {name: parse_value(name, text) for name, text in assignments("--set", changes).items()}


@contextmanager
def running(folder: str, config: str | None, changes: list[str] | None) -> Iterator["Run"]:
    from prag_ray.runtime.run import Run
    from prag_ray.workspace.workspace import Workspace

    with Run.on(Workspace(folder), config, settings(changes)) as run:
        yield run


@contextmanager
def reading(folder: str, config: str | None, changes: list[str] | None) -> Iterator["Run"]:
    from prag_ray.runtime.run import Run
    from prag_ray.workspace.workspace import Workspace

    with Run.reading(Workspace(folder), config, settings(changes)) as run:
        yield run


def roles(columns: list[str] | None) -> dict[str, str]:
    """Only a text may have several columns."""
    from prag_ray.data.read.columns import SEVERAL

    found = assignments("--column", columns)
    texts = (assignments("--column", [text]).get("text") for text in columns or ())
    if found.get("text"):
        found["text"] = SEVERAL.join(dict.fromkeys(filter(None, texts)))
    return found


def assignments(flag: str, given: list[str] | None) -> dict[str, str]:
    for text in given or ():
        if "=" not in text:
            raise UserError(f"{flag} {text}: no value. Write {flag} {text}=VALUE.")
    parts = (text.partition("=") for text in given or ())
    return {name.strip(): value.strip() for name, _, value in parts}
