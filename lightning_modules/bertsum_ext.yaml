# Laid out as refresh.yaml is.
quick: &quick
  encoder: sentence-transformers/all-MiniLM-L6-v2
  encoder_layers: 4
  pooling: mean  # inside an article, this encoder's [CLS] says almost nothing of its own sentence
  source_pieces: 192
  layers: 1
  feed_forward: 512
  encoder_dropout: 0.0
  lr: 6.0e-5
  sentence_lr: 6.0e-4
  warmup: 10
  decay: 0.5
  max_steps: 60
  batch_size: 8
  micro_batch_size: 8
laptop:
  <<: *quick
  source_pieces: 320
  warmup: 100
  max_steps: 1250
paper: {}
offline: {encoder: hashing}
bundled: {heads: 2, feed_forward: 16, lr: 3.0e-3, sentence_lr: 3.0e-3, max_steps: 20, batch_size: 4}
