# @package _global_
# The author's table with ten times the epochs.
defaults:
  - paper

protocol: paper-long
train:
  epochs: ${dataset.paper.long_epochs}
  batch_size: 128
