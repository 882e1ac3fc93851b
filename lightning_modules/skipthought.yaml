# The recipes of the skip-thought encoder, laid out as in stas.yaml. Its subwords are pacsum.bert's.
quick:
  settings:
    skipthought: {width: 128, word_width: 64, steps: 300, batch_size: 64, micro_batch_size: 64, lr: 3.0e-3}
  bundled:
    skipthought: {width: 32, word_width: 32, steps: 50, batch_size: 16}

laptop:
  extends: quick
  settings:
    skipthought: {steps: 1500}

# The training's length was not published. docs/methods/stas.md says which values are ours.
paper:
  settings:
    skipthought: {width: 2400, word_width: 620, steps: 100000, batch_size: 128, micro_batch_size: 32, lr: 2.0e-4}
