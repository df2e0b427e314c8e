"""Item vectors that tell what else a session will see. Only the ranker reads them."""
