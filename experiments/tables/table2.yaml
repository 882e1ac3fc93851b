title: "Table 2: the two pre-training tasks and the two ranking criteria"
source: Xu et al. (2020), Tables 1, 2 and 5
ours: msp_ss
rows:
  - msp
  - {id: msp_ss, like: stas, label: MSP+SS (STAS)}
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
claims:
  - {id: shuffling_helps, text: MSP+SS beats MSP, first: msp_ss, second: msp}
  - {id: recovery_helps, text: r̃ helps, first: msp_ss, second: uniform_r}
  - id: attention_is_essential
    text: Attention is essential (over 2 points)
    first: msp_ss
    second: no_attention
    expect: far_higher
    margin: 2.0
