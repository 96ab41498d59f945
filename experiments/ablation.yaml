# What each part of `strong` adds: the recipe without it, scored on validation rows.
# Half the training, a shorter search, fewer passes and two splits keep this under ten minutes.
out: runs/ablation
protocol: strong
score_on: validation
splits: [0, 1]
samples: 500
train: {base_steps: 2500}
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
