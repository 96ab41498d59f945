# The reach of a simulated eight-link robot arm.
defaults:
  - base/uci@_here_
  - _self_

name: kin8nm
rows: 8192
inputs: 8
sha256: a694ce0c7a21390f2bd2a205c36f2482cd974637a207038696716e22f3bbe810
data_hash: 3fdf41f167835f0adb0f1689bc5fcd0b13f9d3d9693c036fa5e8091f14e7d1a3
paper:
  tau: 192.483
  tau_grid: [150.0, 200.0, 250.0]
