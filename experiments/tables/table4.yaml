title: "Table 4: shuffling against two simpler ways to remove position"
source: Xu et al. (2020), Tables 1, 4 and 5
ours: msp_ss
notes:
  - >-
    (a) has no sentence positions. (b) restarts the token positions in each sentence. A frozen encoder
    reads each sentence alone anyway, so there (b) is a stand-in: it removes an added signal of each
    sentence's token offset.
rows:
  - msp
  - id: msp_a
    label: MSP+(a)
    method: stas
    settings: {model.shuffling: false, model.sentence_positions: false}
    published:
      cnndm: {validation: [40.93, 17.73, 37.27], test: [40.15, 17.25, 36.46]}
  - id: msp_b
    label: MSP+(b)
    method: stas
    settings: {model.shuffling: false, model.restart_positions: true}
    published:
      cnndm: {validation: [37.59, 14.71, 33.95], test: [36.91, 14.26, 33.25]}
  - {id: msp_ss, like: stas, label: MSP+SS (STAS)}
claims:
  - {id: a_hurts, text: Leaving out sentence positions (a) hurts, first: msp_a, second: msp, expect: lower}
  - {id: b_hurts, text: Restarting token positions (b) hurts, first: msp_b, second: msp, expect: lower}
