# What each profile changes in the published recipe, which is the constructor's defaults.
# `offline` is laid over it where nothing may be downloaded, and `bundled` for the bundled texts.
quick: &quick
  vocabulary: 10000
  word_width: 64
  channels: 16
  width: 128
  sentences: 30
  sentence_words: 40
  pool: 6
  largest_extract: 3
  extracts: 5
  decay: 0.5
  max_steps: 160
  picks: 3
laptop:
  <<: *quick
  vocabulary: 20000
  max_steps: 1000  # one pass. Three overfit, and lose 1.2 ROUGE-1 on validation
paper: {}
bundled: {vocabulary: 500, word_width: 8, channels: 2, width: 8, max_steps: 20, batch_size: 4}
