# @package _global_
# The default of `mcd fit`: the pool, with fewer passes, so that large tables are quick to predict.
defaults:
  - pool

protocol: errorbars-pool
samples: 60 # results/passes.md has what more would change
