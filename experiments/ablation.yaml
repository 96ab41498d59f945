# What each part of `strong` adds: the recipe without it, scored on validation rows.
# The search is shortened, and the splits are few, to keep this to a quarter of an hour.
out: runs/ablation
protocol: strong
score_on: validation
splits: [0, 1]
search: {trials: 8, initial_trials: 5, folds: 1}
sweep:
  dataset: [boston, concrete, kin8nm, power, protein]
variants:
  strong: {}
  one layer: {model.depth: 1}
  ReLU: {model.activation: relu}
  one Gaussian: {model.components: 1}
  constant noise: {model.components: 1, model.noise: constant}
  one network: {model.members: 1}
  raw inputs: {model.input_limit: null}
  constant rate: {train.schedule: constant}
  no dropout: {model.dropout: 0.0}
