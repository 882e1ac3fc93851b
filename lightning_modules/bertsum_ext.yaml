# Laid out as refresh.yaml is.
quick: &quick
  encoder: sentence-transformers/all-MiniLM-L6-v2
  source_pieces: 192
  layers: 1
  feed_forward: 512
  encoder_dropout: 0.0
  lr: 1.5e-4
  warmup: 10
  decay: 0.5
  max_steps: 60
  batch_size: 8
  micro_batch_size: 8
laptop:
  <<: *quick
  source_pieces: 320
  lr: 1.0e-4
  warmup: 60
  max_steps: 1000
paper: {}
offline: {encoder: hashing}
bundled: {heads: 2, feed_forward: 16, lr: 3.0e-3, max_steps: 20, batch_size: 4}
