"""Stages on Ray Data and Ray Train, the workspace, and MLflow."""

from prag_ray.pipeline.environment import set_defaults

set_defaults()  # Ray, MLflow and transformers read these as they are imported
