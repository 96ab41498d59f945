# The release years of songs. The paper's one split was never published, so ours is another.
defaults:
  - base/uci@_here_

name: year
rows: 515345
inputs: 90
target_column: 0
delimiter: ","
splits: 1
url: https://archive.ics.uci.edu/ml/machine-learning-databases/00203/YearPredictionMSD.txt.zip
folder: null
# We have no verified checksum for this file, so only its shape is checked.
sha256: null
data_hash: null
paper:
  width: 100
  tau: 0.012836
  lengthscale: 0.0001
  tau_grid: null
