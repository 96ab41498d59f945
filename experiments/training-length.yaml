# Epochs, with Table 1's other settings.
out: runs/training-length
protocol: paper
sweep:
  dataset: [boston, concrete, yacht]
  train.epochs: [40, 100, 400, 1000, 4000]
