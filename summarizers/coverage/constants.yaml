# Written by `python -m experiments.calibrate`.
format: 1
news:
  validation documents: 2000
  trials: 50
  metric: rouge2
  constants:
    fault_cost: 2.0
    centrality: 0.57
    commonness: 0.0943
    decay: 0.629
    offset: 3.45
    pairs: 22.5
    power: 1.12
    speech: 0.667
    stems: 36.5
    summary_length: 49.2
    trailing: 0.0102
    voice: 0.775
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
