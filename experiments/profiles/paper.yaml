# The authors' recipe, as their code has it. docs/departures.md says where that differs from the paper.
settings:
  seeds: 1
  text: stanza
  data: {train: all, validation: all, test: all, ptb: true, skip_bylines: false}
  model:
    encoder: FacebookAI/roberta-base
    frozen: false
    width: null
    layers: 6
    feed_forward_ratio: 4
    decoder_width: null
    decoder_layers: 6
    adaptive_softmax: false
    dropout: 0.1
  loss: {msp: 0.5, shuffling: 0.5, vector: 0.0}
  optim: {token_lr: 4.0e-5, sentence_lr: 4.0e-5, decoder_lr: 4.0e-4, warmup: 10000}
  trainer:
    max_steps: 56100  # 100 epochs of 561 updates
    batch_size: 512
    micro_batch_size: 4
    checkpoint_every: 50
  validate: {every: 561}
  # Scores are flat and rounded to five decimals, so a few true ties are expected.
  sweep: {trials: 100, max_tied: 0.05}
  # Neither fine-tuning's length was published. docs/departures.md says which values are ours.
  pacsum:
    bert: google-bert/bert-base-uncased
    roberta: FacebookAI/roberta-base
    frozen: false
    steps: 100000
    batch_size: 20
    micro_batch_size: 20
    lr: 4.0e-6
  skipthought: {width: 2400, word_width: 620, steps: 100000, batch_size: 128, micro_batch_size: 32, lr: 2.0e-4}

nyt:
  model: {sentence_tokens: 40}
  optim: {warmup: 5000}
  trainer:
    max_steps: 57500  # 100 epochs of 575 updates
    batch_size: 64
    checkpoint_every: 200
  validate: {every: 575, attention: unmasked, blocking: false}
  rank: {attention: unmasked, blocking: false}
  sweep: {trials: 150, temperatures: [1.0, 1.1, 1.2, 1.3]}

# No paper trains STAS on stories. This is about 100 passes over SQuALITY's 50.
fiction:
  optim: {warmup: 500}
  trainer: {max_steps: 2500, batch_size: 32}
  validate: {every: 0}
  sweep: {trials: 100, metric: rouge2}
