# Compressor decay in a ship's gas turbine. The last column, a second target, is no input.
defaults:
  - base/uci@_here_
  - _self_

name: naval
rows: 11934
inputs: 16
folder: naval-propulsion-plant
sha256: de0ea69da1efaab8b9655ffed828547d10dd68c1fb8c6e0163e6a988def393a6
data_hash: 223225fa2f1439455362b01090cf3766666649dc98de94ce83346d5ac0810436
paper:
  tau: 42173.5
  lengthscale: 1.0
  tau_grid: [30000.0, 40000.0, 50000.0]
