# The release years of songs. The rows of the paper's one split were never published, but the
# author's script for it has our recipe and seed, so split 0 is probably the same.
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
# As other projects pin the archive and its text. We have had neither, so the numbers have no hash.
sha256: 06f801af323bb7798e800583acce4ea1ed2697ac12c23f4424aea0a7a3d09e11
text_sha256: 4b6f8e50235b359e01689ae7fb33ad0f89677e9a15f25f3d6259327a6bb927bb
data_hash: null
paper:
  width: 100
  tau: 0.012836
  lengthscale: 0.0001
  tau_grid: null
