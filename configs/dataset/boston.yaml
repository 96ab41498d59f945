# Median house values in Boston's suburbs. Bundled.
defaults:
  - base/uci@_here_
  - _self_

name: boston
rows: 506
inputs: 13
folder: bostonHousing
sha256: baadf72995725d76efe787b664e1f083388c79ba21ef9a7990d87f774184735a
data_hash: cf15269a0ec60d764547c44bf2f5de905657b76e8d3a88c0328ecba0f4f45b23
paper:
  tau: 0.159708
  tau_grid: [0.1, 0.15, 0.2]
