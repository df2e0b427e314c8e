"""The Ray Serve application: a gateway, the recommender and the explainer."""

import prag_ray.runtime  # noqa: F401 (it sets the environment before Ray is imported)
