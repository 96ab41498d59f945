# The author's 2018 table, with a grid search inside each split.
out: runs/paper-grid
protocol: paper-grid
sweep:
  dataset: [boston, concrete, energy, kin8nm, naval, power, protein, wine, yacht]
