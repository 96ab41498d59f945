# @package _global_
# The author's table with two hidden layers and fifty times the epochs.
defaults:
  - paper-long

protocol: paper-deep
model:
  depth: 2
train:
  epochs: ${dataset.paper.deep_epochs}
