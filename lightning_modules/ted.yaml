# Laid out as refresh.yaml is.
quick: &quick
  vocabulary: 3000
  layers: 1
  width: 96
  heads: 4
  feed_forward: 192
  position_scale: 0.3
  dropout: 0.0
  source_pieces: 128
  target_pieces: 60
  fewest_articles: 10000
  pretraining_share: 0.95
  pretraining_lr: 1.0e-2
  sample_pieces: 20
  decay: 0.3
  max_steps: 500
  micro_batch_size: 16
  beam: 2
  max_length: 70
laptop:
  <<: *quick
  vocabulary: 6000
  layers: 2
  width: 128
  feed_forward: 256
  source_pieces: 192
  target_pieces: 80
  fewest_articles: 20000
  pretraining_lr: 3.0e-3
  max_steps: 5000
  max_length: 90
paper: {}
bundled:
  {vocabulary: 300, layers: 1, width: 8, heads: 2, feed_forward: 16, source_pieces: 30,
   target_pieces: 12, sample_pieces: 4, pretraining_share: 0.7, max_steps: 20, batch_size: 4,
   min_length: 4, max_length: 12}
