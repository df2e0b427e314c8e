"""`prag compare`: PRAG, its variants, the baselines and a user's systems under one protocol."""
