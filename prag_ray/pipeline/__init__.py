"""Holds `python -m prag_ray.pipeline.models`."""

import prag_ray.runtime  # noqa: F401 (it sets the environment before any library is imported)
