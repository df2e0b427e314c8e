"""Refuses a place for output where writing would lose something, or be lost."""

import re

from prag_ray.data.location import Location
from prag_ray.data.output import is_csv
from prag_ray.data.read.source import Source
from prag_ray.errors import UserError
from prag_ray.pipeline.workspace import Workspace, require_lasting

_OUR_PART = re.compile(r"part-\d{5}\.parquet")


def check_target(
    workspace: Workspace, target: Location, source: Source | None = None, flag: str = "--to"
) -> None:
    """Only an earlier result may be replaced."""
    if source and (target in source.files() or target == Location.of(source.uri)):
        raise UserError(f"{flag} {target}: that is the input. Choose another name.")
    if workspace.owns(target):
        raise UserError(
            f"{flag} {target}: the workspace keeps its own files there. Choose another name."
        )
    require_lasting(target)
    if is_csv(target):
        if target.exists() and not target.is_file():
            raise UserError(f"{flag} {target}: a folder of that name exists. Choose another name.")
    elif target.is_file() or not all(_OUR_PART.fullmatch(file.name) for file in target.children()):
        raise UserError(
            f"{flag} {target}: holds other data. Name a new folder, or a file ending in .csv."
        )


def check_new_csv(workspace: Workspace, target: Location, flag: str) -> None:
    """For a file that people will fill in."""
    if target.exists() or not is_csv(target):
        raise UserError(f"{flag} {target}: give a new file that ends in .csv, so no work is lost.")
    check_target(workspace, target, flag=flag)
