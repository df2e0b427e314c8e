"""Next-item recommendation: SKNN, GRU4Rec, their propensity-weighted blends, and a ranker."""
