# Laid out as refresh.yaml is.
quick: &quick
  encoder: sentence-transformers/all-MiniLM-L6-v2
  source_pieces: 64
  target_pieces: 50
  vocabulary: 4000
  layers: 1
  feed_forward: 512
  dropout: 0.0
  encoder_dropout: 0.0
  lr: 5.0e-5
  warmup: 10
  decoder_lr: 2.0e-3
  decoder_warmup: 50
  decay: 0.3
  frozen_share: 0.9
  max_steps: 200
  batch_size: 16
  micro_batch_size: 16
  beam: 2
  min_length: 35
  max_length: 50
laptop:
  <<: *quick
  source_pieces: 96
  target_pieces: 70
  vocabulary: 8000
  layers: 2
  decoder_warmup: 300
  max_steps: 2400
  min_length: 45
  max_length: 70
paper: {}
offline: {encoder: hashing}
bundled:
  {vocabulary: 500, heads: 2, feed_forward: 16, target_pieces: 16, max_steps: 20, batch_size: 4,
   min_length: 4, max_length: 12}
