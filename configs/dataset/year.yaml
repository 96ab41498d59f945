# The release years of songs. The paper's one split was never published, so ours is another.
defaults:
  - base/uci@_here_
  - _self_

name: year
rows: 515345
inputs: 90
target_column: 0
delimiter: ","
splits: 1
url: https://archive.ics.uci.edu/ml/machine-learning-databases/00203/YearPredictionMSD.txt.zip
folder: null
# As other projects pin the archive. We have not had the file, so its numbers have no hash.
sha256: 06f801af323bb7798e800583acce4ea1ed2697ac12c23f4424aea0a7a3d09e11
data_hash: null
paper:
  width: 100
  tau: 0.012836
  lengthscale: 0.0001
  tau_grid: null
