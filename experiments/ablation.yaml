# What each part of `strong` adds: the whole recipe without it, scored on validation rows.
out: runs/ablation
protocol: strong
score_on: validation
splits: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
sweep:
  dataset: [boston, concrete, kin8nm, power]
variants:
  strong: {}
  one layer: {model.depth: 1}
  ReLU: {model.activation: relu}
  one Gaussian: {model.components: 1}
  constant noise: {model.components: 1, model.noise: constant}
  one network: {model.members: 1}
  no dropout: {model.dropout: 0.0}
