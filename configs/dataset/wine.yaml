# Tasters' grades of red wines.
defaults:
  - base/uci@_here_
  - _self_

name: wine
rows: 1599
inputs: 11
folder: wine-quality-red
sha256: 3ba41eaf4ab562088cf47b5c9dca2b4de2a330c3ee38a7920b4527a09574d5c1
data_hash: 93c569737b9c6c7e4361f2c11aa0a7f3528119a6ecf8b57bb0b27076cb0cfa91
paper:
  tau: 2.958337
  tau_grid: [2.5, 3.0, 3.5]
