title: What the one-pass approximation costs (not in the paper)
source: Xu et al. (2020), Table 1
baseline: stas
rows:
  - id: stas
    label: STAS
    method: stas
    settings: {model.shuffling: true}
    published:
      cnndm: {validation: [41.67, 18.47, 38.00], test: [40.90, 18.02, 37.21]}
      nyt: {test: [41.46, 21.80, 37.57]}
  - id: stas_one_pass
    label: one-pass approx.
    method: stas
    settings: {model.shuffling: true, rank.attention: unmasked, rank.prior: uniform}
