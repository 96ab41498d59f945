# @package _global_
# `mcd fit --effort medium`: the pool less four members that seldom earn much weight, in fewer steps.
defaults:
  - errorbars-pool

protocol: pool-medium
train:
  base_steps: 1500
  learning_rate: 0.015
  checkpoints: 6
  snapshots: 4
pool:
  wide: null
  relu: null
  fine: null
  screened_bins: null
