# Written by `python -m experiments.calibrate`.
format: 1
news:
  validation documents: 2000
  trials: 120
  metric: mean
  constants:
    fault_cost: 2.0
    centrality: 0.354
    commonness: 0.113
    decay: 0.492
    offset: 3.4
    pairs: 18.0
    power: 1.18
    speech: 0.487
    stems: 47.1
    summary_length: 36.5
    trailing: 0.0149
    voice: 1.41
fiction:
  validation documents: 25
  trials: 40
  metric: mean
  constants:
    fault_cost: 1.0
    pair_weight: 1.77
    pairs: 1.68
    stems: 1.04
    summary_length: 335.0
