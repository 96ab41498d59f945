# @package _global_
# A baseline: deep ensembles. Five of the paper's networks, without dropout, each with its own noise.
protocol: ensemble
samples: ${model.members} # one pass each
model:
  noise: input
  members: 5
  dropout: 0.0
  input_dropout: 0.0
search:
  samples: 1
  strategy: grid # one setting is open, and these cover it
  grid:
    weight_decay: [1.0e-8, 1.0e-6, 1.0e-5, 1.0e-4, 3.0e-4, 1.0e-3, 3.0e-3, 1.0e-2, 3.0e-2]
