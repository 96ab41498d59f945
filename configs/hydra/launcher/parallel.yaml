# This machine's cores, through joblib.
defaults:
  - joblib

n_jobs: ${jobs}
batch_size: 1
