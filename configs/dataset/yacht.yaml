# The residuary resistance of yacht hulls.
defaults:
  - base/uci@_here_
  - _self_

name: yacht
rows: 308
inputs: 6
sha256: 00dfecc0fc01ddd4c90b558a3ac11b246df8ebcfea130724223475a9a67f0ea1
data_hash: a7ecfd23f5344d0611f4e79d6ec0222c7b37f4bebb31d6251a346cd441101dc0
paper:
  dropout: 0.01
  tau: 0.541870
  lengthscale: 0.1
  tau_grid: [0.25, 0.5, 0.75]
