"""GRU4Rec's network, and its training."""
