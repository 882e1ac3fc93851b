# Written by `python -m experiments.calibrate`.
format: 1
news:
  validation documents: 1589
  trials: 50
  metric: rouge2
  constants:
    fault_cost: 2.0
    centrality: 0.545
    commonness: 0.0994
    decay: 0.743
    offset: 3.53
    pairs: 25.3
    power: 1.04
    speech: 0.717
    stems: 48.5
    summary_length: 48.2
    trailing: 0.0104
    voice: 0.777
fiction:
  validation documents: 25
  trials: 40
  metric: mean
  constants:
    fault_cost: 1.0
    pair_weight: 2.38
    pairs: 0.871
    stems: 1.19
    summary_length: 342.0
