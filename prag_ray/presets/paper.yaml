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
# The baselines at their published sizes.
compare: {pairs: 10000, max_words: 15, words: 20000, encoder_model: sentence-transformers/sentence-t5-base}
att2seq: {width: 512, batch_size: 128, learning_rate: 1.0e-3, patience: 5}
nrt: {ids: 300, width: 400, layers: 4, batch_size: 128, learning_rate: 1.0e-3, patience: 5}
peter: {width: 512, batch_size: 128, learning_rate: 3.0e-4, patience: 5}
pepler:
  model: openai-community/gpt2
  layers: 12
  batch_size: 128
  epoch_steps: 5000
  warm_epochs: 50
  patience: 5
  tolerance: 0
sum: {model: allenai/unifiedqa-t5-3b, learning_rate: 1.0e-4, epoch_steps: 5000, tolerance: 0}
optimus:
  model: openai-community/gpt2
  encoder_model: google-bert/bert-base-cased
  layers: 12
  latent: 768
  tune_encoder: true
  learning_rate: 5.0e-5
  epoch_steps: 20000
  epochs: 1
