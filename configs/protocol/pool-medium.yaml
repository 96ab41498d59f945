# @package _global_
# `mcd fit --effort medium`: the pool less three members that seldom earn much weight, in fewer steps.
defaults:
  - errorbars-pool

protocol: pool-medium
train:
  base_steps: 1500
pool:
  wide: null
  relu: null
  screened_bins: null
