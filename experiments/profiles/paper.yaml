# The authors' recipe, as their code has it. docs/methods/stas.md says where that differs from the paper.
recipes: {stas: paper, pacsum: paper, skipthought: paper}  # which lie in lightning_modules
settings:
  seeds: 1
  trainer: {fit_micro_batch: true}
  data: {train: all, validation: all, test: all}
  # Scores are flat and rounded to five decimals, so a few true ties are expected.
  sweep: {trials: 100, max_tied: 0.05}

nyt:
  sweep: {trials: 150, temperatures: [1.0, 1.1, 1.2, 1.3]}

fiction:
  sweep: {trials: 100, metric: rouge2}
