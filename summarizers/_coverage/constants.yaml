format: 1
news:
  constants:
    stems: 45.0
    pairs: 24.0
    decay: 0.75
    offset: 3.0
    centrality: 0.5
    speech: 0.6
    trailing: 0.01
    power: 1.2
    commonness: 0.07
    voice: 0.9
    summary_length: 40.0
    fault_cost: 2.0
fiction:
  constants:
    stems: 1.2
    pairs: 1.2
    pair_weight: 2.0
    summary_length: 430.0
    fault_cost: 1.0
