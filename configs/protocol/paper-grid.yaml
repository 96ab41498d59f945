# @package _global_
# The author's 2018 table: a grid over the dropout rate and tau, inside each split.
defaults:
  - paper-long

protocol: paper-grid
model:
  dropout: null
  input_dropout: null
  tau: null
  lengthscale: 0.01
search:
  strategy: grid
  samples: 1000
  grid:
    dropout: [0.005, 0.01, 0.05, 0.1]
    tau: ${dataset.paper.tau_grid}
