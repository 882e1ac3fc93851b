# Laid out as refresh.yaml is.
quick: &quick
  vocabulary: 4000
  word_width: 64
  width: 64
  word_deviation: 0.1
  source_words: 100
  target_words: 60
  optimizer: adam
  lr: 5.0e-3
  decay: 0.3
  stages: 2
  coverage_share: 0.2
  max_steps: 400
  beam: 2
  max_length: 70
laptop:
  <<: *quick
  vocabulary: 10000
  width: 128
  source_words: 200
  target_words: 80
  lr: 2.0e-3
  max_steps: 3750
  beam: 4
  max_length: 100
paper: {}
bundled:
  {vocabulary: 300, word_width: 8, width: 8, source_words: 30, target_words: 12, max_steps: 20,
   batch_size: 4, min_length: 4, max_length: 12}
