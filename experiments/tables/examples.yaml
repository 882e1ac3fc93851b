title: "Examples: the gold summary beside each system's"
source: Xu et al. (2020), Appendix B
kind: examples
rows: [oracle, pacsum_bert, stas, stas_pacsum]
