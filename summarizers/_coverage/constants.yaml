# Written by `python -m experiments.calibrate`.
format: 1
news:
  validation documents: 2000
  trials: 50
  metric: rouge2
  constants:
    fault_cost: 2.0
    centrality: 0.528
    commonness: 0.0984
    decay: 0.757
    offset: 3.7
    pairs: 22.8
    power: 1.07
    speech: 0.632
    stems: 40.0
    summary_length: 49.8
    trailing: 0.0123
    voice: 0.854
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
