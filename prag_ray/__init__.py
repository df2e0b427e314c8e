"""Recommendations explained in a sentence that the item's own reviewers back up.

The names here are the public API. Every submodule is internal.
"""

from prag_ray.api import Model, load, run
from prag_ray.errors import UserError

__all__ = ["Model", "UserError", "load", "run"]
