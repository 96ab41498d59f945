# The compressive strength of concrete. Bundled.
defaults:
  - base/uci@_here_
  - _self_

name: concrete
rows: 1030
inputs: 8
sha256: 43d290fd2c2a399ad7e62c45cab5337ba94ece69ebdcf5875aa668cb886243de
data_hash: 38229b58883e8e4371f22b06b8e07cb93c895fd98f82cad0f57317527bbb01f4
paper:
  dropout: 0.01
  tau: 0.055732
  tau_grid: [0.025, 0.05, 0.075]
