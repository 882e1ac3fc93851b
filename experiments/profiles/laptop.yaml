# The small model with more articles, more steps and three seeds.
extends: quick
settings:
  seeds: 3
  data: {train: 6000, validation: 1000, test: 3000}
  trainer: {max_steps: 1000}
  sweep: {trials: 100}
  pacsum: {roberta_articles: 1500, steps: 1000}
  skipthought: {steps: 1500}
