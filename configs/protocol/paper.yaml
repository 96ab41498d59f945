# @package _global_
# Table 1's fixed settings. Its tau comes from the author's search, which saw rows of other splits.
protocol: paper
model:
  dropout: ${dataset.paper.dropout}
  input_dropout: ${model.dropout}
  tau: ${dataset.paper.tau}
  lengthscale: ${dataset.paper.lengthscale}
train:
  epochs: ${dataset.paper.epochs}
  batch_size: 32 # the released scripts say 128, which does not reproduce Table 1
  learning_rate: 0.001
  schedule: constant
