format: 1
title: Falling scores
source: An invented paper
notes: [The quoted figures are invented.]
baseline: lead3
ours: falling
rows:
  - id: falling
    label: Falling
    method: "mine.py:Falling"
    settings: {trainer.max_steps: 2}
    options: {target: -2.0}
  - {id: theirs, method: quoted, supervised: true, published: {cnndm: {validation: [3, 2, 1]}}}
  - {id: graph, like: pacsum_tfidf, tune: {beta: "0.2,0.4"}, settings: {sweep.trials: 2}}
claims:
  - {id: alike, text: Falling is LEAD-3, first: falling, second: lead3, expect: same, margin: 0.1}
