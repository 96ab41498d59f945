# @package _global_
# `mcd fit --quick`: one small network at fixed settings, to see whether a file reads well.
defaults:
  - errorbars

protocol: errorbars-quick
comparable: false
samples: 100
model:
  depth: 1
  members: 1
  dropout: 0.02
  weight_decay: 1.0e-4
train:
  base_steps: 1000
search:
  folds: 1
