title: What the one-pass approximation costs (not in the paper)
source: Xu et al. (2020), Tables 1 and 5
baseline: stas
rows: [stas, stas_one_pass]
