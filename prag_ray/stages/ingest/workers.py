"""What the workers of a large ingest import, so that they can be forked with it."""

import prag_ray.runtime.pieces
import prag_ray.stages.ingest.stage  # noqa: F401
