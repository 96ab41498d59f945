# The author's table with two hidden layers and fifty times the epochs.
out: runs/paper-deep
protocol: paper-deep
sweep:
  dataset: [boston, concrete, energy, kin8nm, naval, power, protein, wine, yacht]
