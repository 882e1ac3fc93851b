title: The systems that Table 1 quotes, built and measured
source: Xu et al. (2020), Table 1
datasets: [cnndm, nyt]
examples: true
notes:
  - ORACLE reads the gold summary.
  - The STAS paper ran none of these systems, and quotes their figures from other papers.
  - Expected coverage with learned rates is our own method, and is in neither paper.
rows: [oracle, refresh, ptr_gen, bertsum_ext, bertsum_abs, adv_rf, ted, coverage_learned]
