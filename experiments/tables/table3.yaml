title: "Table 3: the direction of attention"
source: Xu et al. (2020), Tables 1, 3 and 5
ours: a_ji
rows:
  - id: a_ij
    label: with A_ij
    method: stas
    settings: {model.shuffling: true, rank.direction: ij}
    published:
      cnndm: {validation: [33.66, 12.78, 30.75], test: [33.02, 12.48, 30.08]}
  - id: a_ji
    like: stas
    label: with A_ji (STAS)
    settings: {model.shuffling: true, rank.direction: ji}
claims:
  - {id: direction_matters, text: A_ji beats A_ij, first: a_ji, second: a_ij}
