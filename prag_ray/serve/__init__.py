"""The Ray Serve application: the recommender, which speaks HTTP, and the explainer."""

import prag_ray.runtime  # noqa: F401 (it sets the environment before Ray is imported)
