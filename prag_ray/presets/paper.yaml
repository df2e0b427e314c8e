# PRAG as published: its models, its pool and sign, several reviews in a prompt, and no check.
encoder:
  model: sentence-transformers/all-mpnet-base-v2
  cpu_precision: float32
retriever:
  tie: item
  width: 768
  tokens: 64
  history: 64
  skip: false
  min_id_reviews: 1
  rating_weight: 1
  learning_rate: 5.0e-5
  epochs: 50
  patience: 3
marginal:
  strength: 1
  samples: 50
  swap: ids
keywords:
  head: gpt2
  batch_size: 64
  learning_rate: 3.0e-4
explain:
  method: paper
  candidates: 10
reader:
  model: allenai/unifiedqa-t5-3b
  adapter: none
  max_tokens: 25
  cpu_precision: float32
check:
  enabled: false
# GRU4Rec as in the study of popularity bias. What that leaves out is GRU4Rec's own default.
gru4rec:
  batch_size: 64
  sampling_power: 0.5
  regularisation: 1
  elu: 0.5
  embedding_dropout: 0
  hidden_dropout: 0.3
  learning_rate: 0.03
  momentum: 0.1
