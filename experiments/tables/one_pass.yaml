title: What the one-pass approximation costs (not in the paper)
source: Xu et al. (2020), Tables 1 and 5
baseline: stas
rows:
  - stas
  - id: stas_one_pass
    label: one-pass approx.
    method: stas
    settings: {model.shuffling: true, rank.attention: unmasked, rank.prior: uniform}
