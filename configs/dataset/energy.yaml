# The heating load of simulated buildings.
defaults:
  - base/uci@_here_
  - _self_

name: energy
rows: 768
inputs: 8
sha256: 7f8bf024cea437267d56be99b7af7bb3faebec8a7bccfbb20d06d52d9372a950
data_hash: 914e79161967d7c4722970d5f84831595b7676c17051493d0ddd53a86b486888
paper:
  tau: 0.427115
  tau_grid: [0.25, 0.5, 0.75]
