# A small model that shows the paper's pattern in minutes on two cores.
recipes: {stas: quick, pacsum: quick, skipthought: quick}  # which lie in lightning_modules
settings:
  seeds: 1
  data: {train: 1600, validation: 400, test: 500}
  sweep: {trials: 60, max_tied: 0.0099}

nyt:
  sweep: {trials: 120, temperatures: [1.0, 1.1, 1.2, 1.3]}

bundled:
  fiction: {word_limit: 80}  # the stories are shorter than the paper's summaries

fiction:
  data: {train: all, validation: all, test: all}
  sweep: {trials: 40, metric: rouge2}
