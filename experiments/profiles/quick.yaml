# A small model that shows the paper's pattern in minutes on two cores.
settings:
  seeds: 1
  text: builtin
  data: {train: 1600, validation: 400, test: 500, ptb: false, skip_bylines: true}
  model:
    encoder: sentence-transformers/all-MiniLM-L6-v2
    frozen: true
    width: 192
    layers: 2
    feed_forward_ratio: 2
    decoder_width: 128
    decoder_layers: 1
    adaptive_softmax: true
    dropout: 0.1
  loss: {msp: 1.0, shuffling: 0.3, vector: 20.0}
  optim: {token_lr: 1.0e-3, sentence_lr: 1.0e-3, decoder_lr: 1.0e-3, warmup: 20}
  trainer: {max_steps: 400, batch_size: 32, micro_batch_size: 32, checkpoint_every: 100}
  validate: {every: 0}
  sweep: {trials: 60, max_tied: 0.0099}
  pacsum:
    bert: sentence-transformers/all-MiniLM-L6-v2
    roberta: distilbert/distilroberta-base
    roberta_layers: 1
    roberta_articles: 400
    frozen: true
    steps: 300
    batch_size: 128
    micro_batch_size: 128
    lr: 1.0e-3
  skipthought: {width: 128, word_width: 64, steps: 300, batch_size: 64, micro_batch_size: 64, lr: 3.0e-3}

nyt:
  model: {sentence_tokens: 40}
  validate: {attention: unmasked, blocking: false}
  rank: {attention: unmasked, blocking: false}
  sweep: {trials: 120, temperatures: [1.0, 1.1, 1.2, 1.3]}

# Bylines are the Daily Mail's debris, and a user's texts may open with anything.
own:
  data: {skip_bylines: false}

# For the bundled articles, where nothing may be downloaded.
bundled:
  model: {encoder: hashing, width: 128, decoder_width: 64}
  trainer: {max_steps: 100, batch_size: 8, micro_batch_size: 8}
  pacsum: {bert: hashing, roberta: hashing, steps: 50}
  skipthought: {width: 32, word_width: 32, steps: 50, batch_size: 16}
  fiction: {word_limit: 80}  # the stories are shorter than the paper's summaries

# For model.encoder=hashing, which promises the same.
hashing:
  pacsum: {bert: hashing, roberta: hashing}

fiction:
  data: {train: all, validation: all, test: all, skip_bylines: false}
  sweep: {trials: 40, metric: rouge2}
