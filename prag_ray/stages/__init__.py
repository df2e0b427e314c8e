"""A file for each stage, which hands its work to the runtime."""

import prag_ray.runtime  # noqa: F401 (it sets the environment before any library is imported)
