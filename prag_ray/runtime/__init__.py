"""Runs work on Ray Data and Ray Train, and records it in MLflow."""

from prag_ray.runtime.environment import set_defaults

set_defaults()  # Ray, MLflow and transformers read these as they are imported
