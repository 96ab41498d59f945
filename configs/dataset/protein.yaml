# The deviation (RMSD) of predicted protein structures.
defaults:
  - base/uci@_here_
  - _self_

name: protein
rows: 45730
inputs: 9
splits: 5
folder: protein-tertiary-structure
sha256: d35f332707e8a73f21e021039250a1e7b26e14f7dd826a0337ffa8e8e48b9727
data_hash: 8f3c3511ef0ece5eed50058a960effc74cd5e72191dcbe8d24ef500a63fd39bf
paper:
  width: 100
  dropout: 0.005
  tau: 0.064442
  tau_grid: [0.025, 0.05, 0.075]
  epochs: 200
  long_epochs: 2000
  deep_epochs: 10000
