# STAS's recipes, keyed as the commands' settings are. `settings` is a recipe's base, and another part
# is laid over it where it applies. The sentence encoders read text as this file says, too.

# A small model that shows the paper's pattern in minutes on two cores.
quick:
  settings:
    text: builtin
    data: {ptb: false, skip_bylines: true}
    model:
      encoder: sentence-transformers/all-MiniLM-L6-v2
      frozen: true
      width: 128
      layers: 2
      feed_forward_ratio: 2
      decoder_width: 64
      decoder_layers: 1
      adaptive_softmax: true
      dropout: 0.1
      init: local
      content_scale: 0.1
      pointer_repeats: false
    loss: {msp: 1.0, shuffling: 3.0, vector: 60.0}
    optim: {token_lr: 3.0e-3, sentence_lr: 1.0e-3, decoder_lr: 6.0e-3, warmup: 40}
    trainer: {max_steps: 400, batch_size: 32, micro_batch_size: 32, checkpoint_every: 100}
    validate: {every: 0}
  nyt:
    model: {sentence_tokens: 40}
    validate: {attention: unmasked, blocking: false}
    rank: {attention: unmasked, blocking: false}
  # Bylines are the Daily Mail's debris, and other texts may open with anything.
  own:
    data: {skip_bylines: false}
  fiction:
    data: {skip_bylines: false}
  # For the bundled texts, where nothing may be downloaded.
  bundled:
    model: {encoder: hashing}
    trainer: {max_steps: 100, batch_size: 8, micro_batch_size: 8}

laptop:
  extends: quick
  settings:
    trainer: {max_steps: 625}  # one pass over 20,000 articles

# The authors' recipe, as their code has it. docs/methods/stas.md says where that differs from the paper.
paper:
  settings:
    text: stanza
    data: {ptb: true, skip_bylines: false}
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
      checkpoint_every: null
    validate: {every: 561}
  nyt:
    model: {sentence_tokens: 40}
    optim: {warmup: 5000}
    trainer:
      max_steps: 57500  # 100 epochs of 575 updates
      batch_size: 64
    validate: {every: 575, attention: unmasked, blocking: false}
    rank: {attention: unmasked, blocking: false}
  # No paper trains STAS on stories. This is about 100 passes over SQuALITY's 50.
  fiction:
    optim: {warmup: 500}
    trainer: {max_steps: 2500, batch_size: 32}
    validate: {every: 0}
