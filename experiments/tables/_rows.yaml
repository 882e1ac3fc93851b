# Rows that several tables share. A table names one by its id, or starts from it with `like`.
stas:
  label: STAS
  method: stas
  settings: {model.shuffling: true}
  published:
    cnndm: {validation: [41.67, 18.47, 38.00], test: [40.90, 18.02, 37.21]}
    nyt: {validation: [40.36, 20.20, 36.00], test: [41.46, 21.80, 37.57]}
msp:
  label: MSP
  method: stas
  settings: {model.shuffling: false}
  published:
    cnndm: {validation: [41.61, 18.30, 37.92], test: [40.76, 17.78, 37.03]}
position_only:
  label: STAS, position only
  method: position_only
  settings: {model.shuffling: true}
stas_pacsum:
  label: STAS + PacSum
  method: combination
  settings: {model.shuffling: true}
  options: {similarity: bert, sentences: 30}
  published:
    cnndm: {validation: [42.20, 18.84, 38.44], test: [41.26, 18.18, 37.48]}
    nyt: {validation: [41.46, 21.22, 37.05], test: [42.42, 22.66, 38.50]}
pacsum_bert:
  label: PacSum, BERT
  method: pacsum
  options: {similarity: bert, sentences: 30}
  published:
    cnndm: {test: [40.69, 17.82, 36.91]}
    nyt: {test: [40.67, 21.09, 36.76]}
pacsum_original:
  label: PacSum, by Zheng and Lapata
  method: quoted
  published:
    cnndm: {test: [40.70, 17.80, 36.90]}
    nyt: {test: [41.40, 21.70, 37.50]}
oracle: {label: ORACLE, method: oracle}
lead3:
  label: LEAD-3
  method: lead
  published:
    cnndm: {test: [40.50, 17.70, 36.70]}
    nyt: {test: [35.50, 17.20, 32.00]}
random: {label: random, method: random}
paragraph_first: {label: Paragraph openings, method: paragraph_first}
coverage: {label: Expected coverage, method: coverage}
coverage_learned: {label: "Expected coverage, learned", method: coverage_learned}
readable: {label: Readable default, method: readable}
stas_one_pass:
  label: one-pass approx.
  method: stas
  settings: {model.shuffling: true, rank.attention: unmasked, rank.prior: uniform}
stas_plus:
  label: STAS+
  method: stas
  settings:
    model.shuffling: true
    rank.layers: last
    rank.copy: true
    rank.gamma1: 0.0
    rank.gamma2: 1.0
    rank.iterations: converged
    rank.temperature: 1.0
# Table 1 only quotes these, unless quoted=false.
refresh:
  label: REFRESH
  method: refresh
  published:
    cnndm: {test: [41.30, 18.40, 37.50]}
    nyt: {test: [41.30, 22.00, 37.80]}
ptr_gen:
  label: PTR-GEN
  method: ptr_gen
  published:
    cnndm: {test: [39.50, 17.30, 36.40]}
    nyt: {test: [42.70, 22.10, 38.00]}
bertsum_ext:
  label: BertSumExt
  method: bertsum_ext
  published:
    cnndm: {test: [43.25, 20.24, 39.63]}
bertsum_abs:
  label: BertSumAbs
  method: bertsum_abs
  published:
    cnndm: {test: [41.72, 19.39, 38.76]}
adv_rf:
  label: Adv-RF
  method: adv_rf
  published:
    cnndm: {test: [35.51, 9.38, 20.98]}
ted:
  label: TED
  method: ted
  published:
    cnndm: {test: [38.73, 16.84, 35.40]}
    nyt: {test: [37.78, 17.63, 34.33]}
