# Laid out as refresh.yaml is. The small recipes take the rewards of the authors' later code.
quick: &quick
  vocabulary: 4000
  word_width: 64
  width: 64
  critic_width: 64
  word_deviation: 0.1
  source_words: 80
  summary_words: 40
  rebuilt_words: 40
  pretraining: spans
  pretraining_share: 0.7
  warming_share: 0.15
  coverage_weight: 0.1
  critic: classifier
  rebuilds_from: greedy
  alpha: 0.5
  last_alpha: 1.2
  baseline: 0.0
  optimizer: adam
  pretraining_lr: 5.0e-3
  lr: 1.0e-4
  reconstructor_lr: 5.0e-3
  critic_lr: 2.0e-3
  max_steps: 400
  batch_size: 16
laptop:
  <<: *quick
  vocabulary: 8000
  width: 96
  source_words: 100
  summary_words: 50
  rebuilt_words: 60
  pretraining_lr: 2.0e-3
  reconstructor_lr: 2.0e-3
  pretraining_share: 0.5
  warming_share: 0.2
  max_steps: 3000
paper: {}
bundled:
  {vocabulary: 300, word_width: 8, width: 8, critic_width: 8, source_words: 30, summary_words: 8,
   rebuilt_words: 10, max_steps: 20, batch_size: 4, min_length: 4, max_length: 12}
