# The output of a combined-cycle power plant.
defaults:
  - base/uci@_here_
  - _self_

name: power
rows: 9568
inputs: 4
folder: power-plant
sha256: daebd20c408dfc5c4979604f240e891be162c3a5d00d662380aa669044a1fb31
data_hash: f8487436cf2332d2ea5d43c0f5a18e291ae7eb2f31b1f4e032c37ee43c8355c4
paper:
  dropout: 0.005
  tau: 0.087111
  tau_grid: [0.05, 0.1, 0.15]
