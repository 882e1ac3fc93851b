title: "Table 2: the two pre-training tasks and the two ranking criteria"
source: Xu et al. (2020), Tables 1 and 2
rows:
  - id: msp
    label: MSP
    method: stas
    settings: {model.shuffling: false}
    published:
      cnndm: {validation: [41.61, 18.30, 37.92], test: [40.76, 17.78, 37.03]}
  - id: msp_ss
    label: MSP+SS (STAS)
    method: stas
    settings: {model.shuffling: true}
    published:
      cnndm: {validation: [41.67, 18.47, 38.00], test: [40.90, 18.02, 37.21]}
      nyt: {test: [41.46, 21.80, 37.57]}
  - id: uniform_r
    label: uniform r̃
    method: stas
    settings: {model.shuffling: true, rank.prior: uniform}
    published:
      cnndm: {validation: [41.58, 18.43, 37.89], test: [40.74, 17.88, 37.04]}
  - id: no_attention
    label: no attention
    method: stas
    settings: {model.shuffling: true, rank.prior: recovery, rank.gamma1: 1, rank.gamma2: 0}
    published:
      cnndm: {validation: [33.92, 12.93, 30.99], test: [33.30, 12.61, 30.33]}
