# One GPU for each actor and training worker, with batches to match.
compute:
  device: cuda
encoder:
  batch_tokens: 65536
reader:
  batch_tokens: 16384
check:
  batch_tokens: 32768
