"""Recommendations explained in a sentence that the item's own reviewers back up.

The names here are the public API. Every submodule is internal.
"""

from prag_ray.api import load, moderate, run, update
from prag_ray.errors import UserError
from prag_ray.model import Model

__all__ = ["Model", "UserError", "load", "moderate", "run", "update"]
