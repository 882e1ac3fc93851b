title: "Table 3: the direction of attention"
source: Xu et al. (2020), Tables 1 and 3
rows:
  - id: a_ij
    label: with A_ij
    method: stas
    settings: {model.shuffling: true, rank.direction: ij}
    published:
      cnndm: {validation: [33.66, 12.78, 30.75], test: [33.02, 12.48, 30.08]}
  - id: a_ji
    label: with A_ji (STAS)
    method: stas
    settings: {model.shuffling: true, rank.direction: ji}
    published:
      cnndm: {validation: [41.67, 18.47, 38.00], test: [40.90, 18.02, 37.21]}
      nyt: {test: [41.46, 21.80, 37.57]}
