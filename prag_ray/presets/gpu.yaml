# Two actors share a GPU, so that one computes while the other reads and writes.
# benchmarks/reader_memory.py gives the memory of the reader's batch, which must fit half an L4.
compute:
  device: cuda
  gpu_share: 0.5
data:
  shard_reviews: 10000
encoder:
  batch_tokens: 65536
reader:
  batch_tokens: 16384
check:
  batch_tokens: 32768
