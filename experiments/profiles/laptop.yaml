# The small model with more articles, more steps and three seeds.
extends: quick
recipes: {stas: laptop, pacsum: laptop, skipthought: laptop}
settings:
  seeds: 3
  data: {train: 6000, validation: 1000, test: 3000}
  sweep: {trials: 100}
