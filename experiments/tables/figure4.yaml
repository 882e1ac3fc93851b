title: "Figure 4: where the picks lie"
source: Xu et al. (2020), §4.4
kind: positions
notes:
  - >-
    Shares are of the picks among the first 12 sentences. KL is KL(system ‖ ORACLE) in nats. LEAD-3's
    zeros after the third sentence add nothing to it, as 0 · log 0 = 0. A position that ORACLE never
    picks counts as half a pick. The paper states neither its log base nor its oracle.
rows:
  - oracle
  - {id: pacsum_bert, published_kl: 0.614}
  - {id: msp, published_kl: 0.108}
  - {id: stas, published_kl: 0.098}
claims:
  - id: nearer_than_pacsum
    text: STAS is nearer the oracle's positions than PacSum
    first: stas
    second: pacsum_bert
    expect: lower
    measure: kl
  - id: nearer_than_msp
    text: STAS is nearer the oracle's positions than MSP
    first: stas
    second: msp
    expect: lower
    measure: kl
