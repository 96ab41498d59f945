# The hidden drop rate held fixed, with lambda and tau tuned for each.
out: runs/dropout
model.input_dropout: 0.0
sweep:
  dataset: [boston, concrete, yacht]
  model.dropout: [0.0, 0.005, 0.02, 0.05, 0.1, 0.2]
