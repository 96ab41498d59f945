# The author's table with ten times the epochs.
out: runs/paper-long
protocol: paper-long
sweep:
  dataset: [boston, concrete, energy, kin8nm, naval, power, protein, wine, yacht]
